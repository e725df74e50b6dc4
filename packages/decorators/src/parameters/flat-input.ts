import {
  canonicalJson,
  isObject,
  isPlainObject,
  kindOf,
  toJsonValue,
  type StandardResult,
} from '@countersign/core/internal';
import { fieldsOf } from '../fields-of.js';

type Pair = [name: string, property: string];

const FIELDS = Symbol.for('countersign.flatFields');

/** The arguments of a flat input, each as its name in the JSON and its property. */
export const flatFieldsOf = (input: object): Pair[] | undefined => Reflect.get(input, FIELDS) as Pair[] | undefined;

/**
 * The validated values of several parameters as one object, which is what policies and approvers see. It has the
 * properties, getters and methods of each value, so that a policy can be written for one of their classes.
 */
export function flatten(values: readonly unknown[]): StandardResult<object> {
  const holders = values.map(requireFields);
  const instances = holders.filter((holder) => !isPlainObject(holder));
  const flat = Object.create(Object.getPrototypeOf(instances[0] ?? {}) as object) as object;
  // A class's own would show only its part.
  Object.defineProperty(flat, 'toJSON', { value: undefined, configurable: true });
  for (const instance of instances) {
    // What is no argument, such as a constant.
    for (const [property, value] of Object.entries(instance)) hold(flat, property, value);
    lendMethods(flat, Object.getPrototypeOf(instance) as object, instance);
  }
  const taken = new Map<string, unknown>();
  const pairs: Pair[] = [];
  for (const [name, property, value] of holders.flatMap(entriesOf)) {
    if (!pairs.some(([known]) => known === name)) pairs.push([name, property]);
    if (value === undefined) continue;
    if (taken.has(name) && !isSameValue(taken.get(name), value)) {
      return { issues: [{ path: [name], message: 'feeds two parameters, whose pipes make different values of it' }] };
    }
    taken.set(name, value);
    hold(flat, property, value);
  }
  return { value: Object.defineProperty(flat, FIELDS, { value: pairs }) };
}

function requireFields(value: unknown): object {
  if (isObject(value) && kindOf(value) === 'Object') return value;
  throw new TypeError(
    'A pipe or a schema made something other than an object of a whole parameter, so it cannot be shown beside the ' +
      "tool's other arguments. Convert it in the handler.",
  );
}

function entriesOf(holder: object): [...Pair, value: unknown][] {
  const fields = fieldsOf(holder);
  if (fields) return fields.map(([name, property]) => [name, property, Reflect.get(holder, property)]);
  const { toJSON } = holder as { toJSON?: unknown };
  const shown = typeof toJSON === 'function' ? requireFields(toJSON.call(holder)) : holder;
  return Object.entries(shown).map(([key, value]) => [key, key, value]);
}

/** Gives `target` the getters and methods of a class. They run on `owner`, which may have private fields. */
export function lendMethods(target: object, prototype: object, owner: object): void {
  const parent = Object.getPrototypeOf(prototype) as object | null;
  if (parent === null) return;
  for (const [name, { get, value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (name === 'constructor' || Object.hasOwn(target, name)) continue;
    const lent = get ? { get: get.bind(owner) } : { value: typeof value === 'function' ? value.bind(owner) : value };
    Object.defineProperty(target, name, { ...lent, configurable: true });
  }
  lendMethods(target, parent, owner);
}

/** Past any setter of the DTO, which has already had its turn at the value. */
export function hold(holder: object, property: string, value: unknown): void {
  Object.defineProperty(holder, property, { value, enumerable: true, writable: true, configurable: true });
}

/** The id 7 and the text "7" are one value. */
export function isSameValue(a: unknown, b: unknown): boolean {
  const textOf = (value: unknown): string | undefined => {
    const json = toJsonValue(value, 'snapshot');
    return typeof json === 'object' ? canonicalJson(json) : String(json);
  };
  return textOf(a) === textOf(b);
}
