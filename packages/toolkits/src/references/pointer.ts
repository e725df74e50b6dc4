import { ToolError, type JsonValue } from '@countersign/core';
import { shorten } from '@countersign/core/internal';
import { shapeOf } from './describe.js';

const POINTER = /^(?:\/(?:[^~]|~[01])*)?$/;
const INDEX = /^(?:0|[1-9]\d*)$/;
const MAX_POINTER_CHARS = 500;

export const pointerTo = (parent: string, key: string): string =>
  `${parent}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;

/** The part of a value that a JSON pointer (RFC 6901) names. */
export function follow(root: JsonValue, pointer: string): JsonValue {
  if (pointer.length > MAX_POINTER_CHARS || !POINTER.test(pointer)) {
    throw new ToolError(
      `A pointer starts with a slash, as in /rows/0, and has at most ${MAX_POINTER_CHARS} characters. ` +
        'In a key, write ~1 for a slash and ~0 for a tilde.',
    );
  }
  let value = root;
  let passed = '';
  for (const step of pointer.split('/').slice(1)) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    const isMember = typeof value === 'object' && value !== null && Object.hasOwn(value, key);
    if (!isMember || (Array.isArray(value) && !INDEX.test(key))) {
      const place = passed === '' ? 'The reference' : `The value at ${passed}`;
      throw new ToolError(`${place} has no ${JSON.stringify(shorten(key, 80))}. Its shape is ${shapeOf(value)}.`);
    }
    value = (value as Record<string, JsonValue>)[key]!;
    passed += `/${step}`;
  }
  return value;
}
