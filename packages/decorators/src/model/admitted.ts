// An approver must see every field that was admitted, and a stored request must gain none. One class may be read with
// its documented fields for one tool and without them for another, so the answer has to come from the instance.
import type { Class, Member, Model } from './types.js';

const ADMITTED = Symbol.for('countersign.admittedFields');
const NONE = { value: Object.freeze([]) };

/** On the prototype, so that it also covers an instance that an application's pipe makes. */
export function recordAdmitted(type: Class, members: readonly Member[]): void {
  if (members.length > 0) Object.defineProperty(type.prototype, ADMITTED, { value: members, configurable: true });
}

export function instantiate({ type, closed }: Model): Record<string, unknown> {
  const instance = new type() as Record<string, unknown>;
  if (closed.length > 0) Reflect.defineProperty(instance, ADMITTED, NONE);
  return instance;
}

/** The arguments of an instance that only Swagger knows of. */
export function admittedOf(instance: object): readonly Member[] {
  return (Reflect.get(instance, ADMITTED) as readonly Member[] | undefined) ?? [];
}
