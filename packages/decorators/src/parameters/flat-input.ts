import { canonicalJson, isPlainObject, toJsonValue, type StandardResult } from '@countersign/core/internal';
import { fieldsOf } from '../fields-of.js';

type Pair = [name: string, property: string];

const FIELDS = Symbol.for('countersign.flatFields');

/** The arguments of a flat input, each as its name in the JSON and its property. */
export const flatFieldsOf = (input: object): Pair[] | undefined => Reflect.get(input, FIELDS) as Pair[] | undefined;

/**
 * The validated values of several parameters as one object, which is what policies and approvers see. It has the
 * properties of each value and the getters and methods of each DTO, so that a policy can be written for one of them.
 */
export function flatten(values: readonly object[]): StandardResult<object> {
  const dtos = values.filter((value) => !isPlainObject(value) && fieldsOf(value));
  const flat = Object.create(Object.getPrototypeOf(dtos[0] ?? {}) as object) as Record<string, unknown>;
  for (const dto of dtos.toReversed()) {
    // What is no argument, such as a constant that a getter reads.
    for (const [property, value] of Object.entries(dto)) hold(flat, property, value);
  }
  for (const dto of dtos.slice(1)) borrowMethods(flat, Object.getPrototypeOf(dto) as object);
  const taken = new Map<string, unknown>();
  const pairs: Pair[] = [];
  for (const holder of values) {
    for (const [name, property] of fieldsOf(holder) ?? Object.keys(holder).map((key): Pair => [key, key])) {
      const value: unknown = Reflect.get(holder, property);
      if (!pairs.some(([known]) => known === name)) pairs.push([name, property]);
      if (value === undefined) continue;
      if (taken.has(name) && textOf(taken.get(name)) !== textOf(value)) {
        return { issues: [{ path: [name], message: 'feeds two parameters, whose pipes make different values of it' }] };
      }
      taken.set(name, value);
      hold(flat, property, value);
    }
  }
  return { value: Object.defineProperty(flat, FIELDS, { value: pairs }) };
}

function borrowMethods(flat: object, prototype: object | null): void {
  if (prototype === null) return;
  for (const [name, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (!(name in flat)) Object.defineProperty(flat, name, descriptor);
  }
  borrowMethods(flat, Object.getPrototypeOf(prototype) as object | null);
}

/** Past any setter of the DTO, which has already had its turn at the value. */
export function hold(holder: object, property: string, value: unknown): void {
  Object.defineProperty(holder, property, { value, enumerable: true, writable: true, configurable: true });
}

/** The id 7 and the text "7" are one value. */
function textOf(value: unknown): string | undefined {
  const json = toJsonValue(value, 'snapshot');
  return typeof json === 'object' ? canonicalJson(json) : String(json);
}
