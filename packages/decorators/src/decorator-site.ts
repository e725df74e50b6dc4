import { isObject, placeOf } from '@countersign/core/internal';

/** Decorates a class, or a method of its instances. */
export type ClassOrMethodDecorator = ClassDecorator & MethodDecorator;

/** What a decorator was put on. */
export interface Site {
  readonly kind: 'class' | 'method' | 'field' | 'accessor' | 'parameter' | 'static member';
  readonly prototype: object;
  readonly member: string | symbol | undefined;
  readonly place: string;
}

export function siteOf(decorator: string, [target, key, descriptor]: readonly unknown[]): Site {
  if (isObject(key)) {
    throw new TypeError(
      `${String(key.name)}: @${decorator} was compiled as a standard (TC39) decorator, which carries no types. ` +
        'Set "experimentalDecorators" and "emitDecoratorMetadata" to true in tsconfig.json.',
    );
  }
  const member = key as string | symbol | undefined;
  const prototype = (typeof target === 'function' ? target.prototype : target) as object;
  return { kind: kindOf(target, member, descriptor), prototype, member, place: placeOf(target as object, member) };
}

function kindOf(target: unknown, member: unknown, descriptor: unknown): Site['kind'] {
  if (typeof descriptor === 'number') return 'parameter';
  if (typeof target === 'function') return member === undefined ? 'class' : 'static member';
  if (!isObject(descriptor)) return 'field';
  if (descriptor.get ?? descriptor.set) return 'accessor';
  return typeof descriptor.value === 'function' ? 'method' : 'field';
}

export function isClass(value: unknown): boolean {
  return typeof value === 'function' && /^class\b/.test(Function.prototype.toString.call(value));
}

/** Without parentheses the factory itself is the decorator, and would quietly declare nothing. */
export function requireParentheses(decorator: string, args: readonly unknown[]): void {
  if (args.length <= 1 && !isClass(args[0])) return;
  throw new TypeError(`${siteOf(decorator, args).place}: write @${decorator}(), with parentheses.`);
}
