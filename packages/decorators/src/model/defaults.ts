import type { JsonValue } from '@countersign/core';
import { canonicalJson, cloneJson, isPlainObject, messageOf } from '@countersign/core/internal';
import { initializerOf, type InitializerKind } from './initializer.js';
import { lineageOf, originsOf } from './members.js';
import type { Class, Default } from './types.js';

const SAMPLES = 8;
// Fixed years and not the present one, or the schema would change with the time of start-up.
const FIRST_YEAR = 2020;
const LAST_YEAR = 2099;

/**
 * Finds the defaults by making instances. Instances made together agree on today's date, so whether a default is
 * constant is read from the source of the class.
 */
export function defaultsOf(type: Class): (property: string) => Default {
  const create = (): object => {
    try {
      return new type();
    } catch (cause) {
      throw new TypeError(
        `${type.name}: its constructor threw (${messageOf(cause)}). It must work with no arguments.`,
        { cause },
      );
    }
  };
  const first = create();
  let others: object[] | undefined;
  return (property) => {
    const initial: unknown = Reflect.get(first, property);
    const computed = { initial, steady: undefined, constant: undefined, isLiteral: false };
    if (!isJson(initial)) return computed;
    others ??= Array.from({ length: SAMPLES }, create);
    if (!others.every((other) => holds(other, property, initial))) return computed;
    const kind = kindOfDefault(type, property, initial);
    const steady = cloneJson(initial);
    const isConstant = kind === 'literal' || (kind === 'named' && !looksLikeTime(initial));
    return { initial, steady, constant: isConstant ? steady : undefined, isLiteral: kind === 'literal' };
  };
}

function holds(instance: object, property: string, value: JsonValue): boolean {
  return canonicalJson(Reflect.get(instance, property)) === canonicalJson(value);
}

function kindOfDefault(type: Class, property: string, value: JsonValue): InitializerKind {
  for (const owner of classesThatMaySet(type, property)) {
    const kind = initializerOf(owner, property);
    if (!kind) continue;
    try {
      // A class in between may have replaced the value in a way that its source does not show.
      return owner === type || holds(new owner(), property, value) ? kind : 'call';
    } catch {
      // A parent's constructor may need arguments.
      return kind;
    }
  }
  return 'call';
}

/** The class and its parents, nearest first; then those that a mapped type such as `PartialType` was made from. */
function* classesThatMaySet(type: Class, property: string): Generator<Class> {
  yield* lineageOf(type).reverse();
  for (const origin of originsOf(type, property)) yield* lineageOf(origin).reverse();
}

/** A year, or a timestamp in seconds or milliseconds. Under a name, as in `Clock.today`, it may come from the clock. */
function looksLikeTime(value: JsonValue): boolean {
  const yearOf = (ms: number): number => new Date(ms).getUTCFullYear();
  const numbers = (JSON.stringify(value).match(/\d+/g) ?? []).map(Number);
  return numbers
    .flatMap((number) => [number, yearOf(number), yearOf(number * 1000)])
    .some((year) => year >= FIRST_YEAR && year <= LAST_YEAR);
}

function isJson(value: unknown): value is JsonValue {
  if (Array.isArray(value) || isPlainObject(value)) return Object.values(value).every(isJson);
  return value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
}
