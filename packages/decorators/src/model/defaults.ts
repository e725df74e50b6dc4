import type { JsonValue } from '@countersign/core';
import { canonicalJson, cloneJson, isPlainObject, messageOf } from '@countersign/core/internal';
import { initializerOf, type InitializerKind } from './initializer.js';
import { lineageOf, originsOf } from './members.js';
import type { Class } from './types.js';

export interface Default {
  readonly initial: unknown;
  /** Set when the instances made now all start with this JSON, and nothing suggests that it comes from the clock. */
  readonly steady: JsonValue | undefined;
  /** Set only when the source shows, too, that every instance will. */
  readonly constant: JsonValue | undefined;
}

const SAMPLES = 8;
const DAY_MS = 24 * 60 * 60 * 1000;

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
    const computed = { initial, steady: undefined, constant: undefined };
    if (!isJson(initial)) return computed;
    others ??= Array.from({ length: SAMPLES }, create);
    if (!others.every((other) => holds(other, property, initial))) return computed;
    const kind = kindOfDefault(type, property, initial);
    if (kind === 'clock' || (kind !== 'literal' && looksLikeNow(initial))) return computed;
    const steady = cloneJson(initial);
    return { initial, steady, constant: kind === 'call' ? undefined : steady };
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

/** True for a value that holds this year, or a timestamp of about now in seconds or milliseconds. */
function looksLikeNow(value: JsonValue): boolean {
  const text = JSON.stringify(value);
  const now = new Date();
  const isNow = (time: number): boolean => Math.abs(time - now.getTime()) < 366 * DAY_MS;
  const numbers = (text.match(/\d+/g) ?? []).map(Number);
  return numbers.some((number) => number === now.getFullYear() || isNow(number) || isNow(number * 1000));
}

function isJson(value: unknown): value is JsonValue {
  if (Array.isArray(value) || isPlainObject(value)) return Object.values(value).every(isJson);
  return value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
}
