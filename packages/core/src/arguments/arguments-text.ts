import { isPlainObject } from '../json.js';
import type { Limits } from '../limits.js';
import { formatPath } from './format-path.js';
import { looksRounded, MAY_BE_ROUNDED, mayBeRounded } from './numbers.js';
import { exceedsBytes, tooDeep, tooLarge } from './scan-json.js';

class Unwritable extends Error {}

/** The text that the log stores for a call's arguments, which come as JSON text or as a parsed value. */
export function argumentsText(given: unknown, limits: Limits): { text: string } | { problem: string } {
  try {
    const text = typeof given === 'string' ? given : given === undefined ? '{}' : writeJson(given, limits);
    return exceedsBytes(text, limits) ? { problem: tooLarge(limits) } : { text };
  } catch (error) {
    // Anything else is from a getter, a proxy or toJSON(), whose message may hold a value.
    return { problem: error instanceof Unwritable ? error.message : 'cannot be read as JSON; send plain data' };
  }
}

/** One at a time: `Object.entries` would copy the whole of an object that is far past the limits. */
function* membersOf(value: object): Iterable<[string, unknown]> {
  for (const key of Object.keys(value)) yield [key, Reflect.get(value, key)];
}

/** Unlike `JSON.stringify`, it refuses what it cannot keep, and stops at the limits. */
function writeJson(root: unknown, limits: Limits): string {
  const path: (string | number)[] = [];
  const ancestors = new Set<object>();
  let text = '';

  function refuse(problem: string): never {
    throw new Unwritable(`${formatPath(path) || 'the value'} ${problem}`);
  }

  function append(part: string, quoted = false): void {
    if (text.length + part.length > limits.argumentBytes) throw new Unwritable(tooLarge(limits));
    text += quoted ? JSON.stringify(part) : part;
  }

  function write(value: unknown): void {
    if (typeof value === 'string') return append(value, true);
    if (typeof value === 'number' && !Number.isFinite(value)) refuse('is not a finite number');
    if (typeof value === 'number' && mayBeRounded(value)) refuse(MAY_BE_ROUNDED);
    // A bigint is exact, so it gets a spelling that is not taken for a rounded number.
    if (typeof value === 'bigint' && looksRounded(String(value))) return append(`${value}e0`);
    if (value === null || ['number', 'boolean', 'bigint'].includes(typeof value)) return append(String(value));
    if (typeof value !== 'object')
      refuse(`is ${value === undefined ? '' : 'a '}${typeof value}, which JSON cannot hold`);

    const kind = isPlainObject(value) ? 'Object' : Object.prototype.toString.call(value).slice(8, -1);
    if (kind === 'Date') return write((value as Date).toJSON() ?? refuse('is an invalid Date'));
    if (ancestors.has(value)) refuse('refers to itself, which JSON cannot hold');
    if (ancestors.size >= limits.argumentDepth) throw new Unwritable(tooDeep(limits));
    ancestors.add(value);
    if (Array.isArray(value)) writeMembers('[', value.entries(), ']');
    else if (ArrayBuffer.isView(value)) refuse('is binary data; send it as text, such as base64');
    else if ('toJSON' in value && typeof value.toJSON === 'function') write(value.toJSON());
    else if (kind === 'Object') writeMembers('{', membersOf(value), '}');
    else refuse(`is a ${kind}, which JSON cannot hold; send a plain object or an array`);
    ancestors.delete(value);
  }

  function writeMembers(open: string, members: Iterable<[string | number, unknown]>, close: string): void {
    append(open);
    let separator = '';
    for (const [key, item] of members) {
      if (item === undefined && typeof key === 'string') continue;
      append(separator);
      if (typeof key === 'string') {
        append(key, true);
        append(':');
      }
      path.push(key);
      write(item);
      path.pop();
      separator = ',';
    }
    append(close);
  }

  write(root);
  return text;
}
