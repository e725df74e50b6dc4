import { isPlainObject, type JsonSchema } from '../json.js';

// By name and not identity: a test runner's realm has its own String and Date.
const SCALARS: Record<string, JsonSchema> = {
  String: { type: 'string' },
  Number: { type: 'number' },
  Boolean: { type: 'boolean' },
  Date: { type: 'string', format: 'date-time' },
};

function scalarOf(hint: unknown): JsonSchema | undefined {
  if (typeof hint !== 'function' || !Object.hasOwn(SCALARS, hint.name)) return undefined;
  return Function.prototype.toString.call(hint).includes('[native code]') ? SCALARS[hint.name] : undefined;
}

/** True when nothing in `value` could be a keyword's value: its leaves are functions or empty maps. */
export function looksLikeHint(value: unknown): boolean {
  if (typeof value === 'function') return true;
  if (Array.isArray(value)) return value.some(looksLikeHint);
  return isPlainObject(value) && Object.values(value).every(looksLikeHint);
}

export function hintToSchema(hint: unknown, path = ''): JsonSchema {
  const scalar = scalarOf(hint);
  if (scalar) return { ...scalar };
  if (Array.isArray(hint) && hint.length === 1) return { type: 'array', items: hintToSchema(hint[0], `${path}[]`) };
  if (!isPlainObject(hint)) {
    throw new TypeError(
      `${path ? `The field "${path}"` : 'This'} is not a type hint. ` +
        'Use String, Number, Boolean, Date, a list of one hint such as [String], or a map of hints.',
    );
  }
  const fields = Object.entries(hint).map(([key, field]) => [key, hintToSchema(field, path ? `${path}.${key}` : key)]);
  return {
    type: 'object',
    properties: Object.fromEntries(fields),
    required: Object.keys(hint),
    additionalProperties: false,
  };
}

export function hasDates(hint: unknown): boolean {
  return typeof hint === 'function' ? hint.name === 'Date' : Object.values(hint as object).some(hasDates);
}

/** Copies a value that fits the hint's schema, with a `Date` wherever the hint has one. */
export function reviveDates(
  hint: unknown,
  value: unknown,
  onInvalid: (path: string[]) => void,
  path: string[] = [],
): unknown {
  if (typeof hint === 'function') {
    if (hint.name !== 'Date') return value;
    const date = new Date(value as string);
    if (Number.isNaN(date.getTime())) onInvalid(path);
    return date;
  }
  const revive = (inner: unknown, item: unknown, key: string): unknown =>
    reviveDates(inner, item, onInvalid, [...path, key]);
  if (Array.isArray(hint)) return (value as unknown[]).map((item, i) => revive(hint[0], item, String(i)));
  const fields = Object.entries(value as object);
  return Object.fromEntries(
    fields.map(([key, item]) => [key, revive((hint as Record<string, unknown>)[key], item, key)]),
  );
}
