import type { JsonValue } from '@countersign/core';
import { canonicalJson, cloneJson, isPlainObject, messageOf } from '@countersign/core/internal';
import type { Class } from './types.js';

export interface Default {
  readonly initial: unknown;
  /** Set only when every instance starts with this JSON. */
  readonly constant: JsonValue | undefined;
}

const SAMPLES = 8;
// Every part of a date differs after this long: year, month, day, weekday, hour, minute and second.
const LATER_MS = ((401 * 24 + 5) * 3600 + 7 * 60 + 11) * 1000 + 13;

/** Finds the defaults by making instances, since that is the only place where initialisers show. */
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
    if (!isJson(initial)) return { initial, constant: undefined };
    others ??= [...Array.from({ length: SAMPLES }, create), later(create)];
    const isSame = (other: object): boolean => canonicalJson(Reflect.get(other, property)) === canonicalJson(initial);
    return { initial, constant: others.every(isSame) ? cloneJson(initial) : undefined };
  };
}

function isJson(value: unknown): value is JsonValue {
  if (Array.isArray(value) || isPlainObject(value)) return Object.values(value).every(isJson);
  return value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
}

/** Instances made together agree on today's date, so one is made under a later clock. No other code runs meanwhile. */
function later<T>(work: () => T): T {
  const RealDate = Date;
  const now = (): number => RealDate.now() + LATER_MS;
  const laterDate = new Proxy(RealDate, {
    construct: (target, args, newTarget) =>
      Reflect.construct(target, args.length > 0 ? args : [now()], newTarget) as object,
    get: (target, key) => (key === 'now' ? now : (Reflect.get(target, key) as unknown)),
  });
  Reflect.set(globalThis, 'Date', laterDate);
  try {
    return work();
  } finally {
    Reflect.set(globalThis, 'Date', RealDate);
  }
}
