// A policy may have been written for the type of one parameter, and read `input.amount` where the flat input has
// `input.body.amount`. It would find nothing, and let the call through.
import { fieldNamesOf, isObject, kindOf } from '@countersign/core/internal';
import type { Route } from './route.js';

/** What `await` and `JSON.stringify` look for on any object. */
export const PROBED_KEYS = ['then', 'toJSON'];

/** Makes the keys of a whole body or query readable on the input. To read those of any other argument there throws. */
export function withInnerKeys({ parts, json }: Route, input: object): object {
  const taken = [...fieldNamesOf(json), ...PROBED_KEYS];
  const fields = parts.flatMap(({ field }) => field ?? []);
  for (const { name, key } of fields.toSorted((a, b) => Number(!!a.key) - Number(!!b.key))) {
    const holder: unknown = Reflect.get(input, name);
    const isWhole = key === undefined;
    for (const inner of keysOf(holder, isWhole).filter((one) => !(one in input) && !taken.includes(one))) {
      const get = (): unknown => {
        if (isWhole && isObject(holder)) return holder[inner];
        throw new TypeError(
          `The input has no "${inner}". It is in the argument "${name}": read input.${name}.${inner}.`,
        );
      };
      Object.defineProperty(input, inner, { get });
    }
  }
  return input;
}

function keysOf(holder: unknown, isWhole: boolean): string[] {
  if (Array.isArray(holder)) return isWhole ? ['length', '0'] : [];
  if (!isObject(holder) || kindOf(holder) !== 'Object') return [];
  return [holder, Object.getPrototypeOf(holder) ?? {}].flatMap((one) => Object.getOwnPropertyNames(one));
}
