import { recordFunction } from '@countersign/core/internal';

/** Records each function that a method is seen to be while its decorators run. */
export function trackWrappers(prototype: object, member: string | symbol, descriptor: PropertyDescriptor): void {
  // The class keeps the method as it was written until the last decorator has run.
  recordFunction(prototype, member, Reflect.get(prototype, member));
  let current: unknown;
  const set = (method: unknown): void => recordFunction(prototype, member, (current = method));
  set(descriptor.value);
  // The decorators above get this same descriptor, and wrap the method by assigning to it.
  Reflect.defineProperty(descriptor, 'value', { get: () => current, set });
}
