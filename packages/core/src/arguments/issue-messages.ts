import type { ErrorObject } from 'ajv/dist/2020.js';
import type { JsonValue } from '../json.js';
import { shorten } from '../shorten.js';
import { typeOf, type CompiledSchema } from './compiled-schema.js';
import type { Rule } from './extract-rules.js';
import { nearestName } from './nearest-name.js';
import { leafBranches } from './narrow-union.js';
import { exactNumber, JSON_NUMBER, MAX_INTEGER, WOULD_ROUND } from './numbers.js';

const MAX_LIST_CHARS = 400;

const TYPES: Readonly<Record<string, string>> = {
  string: 'a string',
  number: 'a number',
  integer: 'an integer',
  boolean: 'a boolean (true or false)',
  null: 'null',
  array: 'an array',
  object: 'an object',
};

const FORMATS = new Map([
  ['date', 'a date that exists, as YYYY-MM-DD'],
  ['date-time', 'a date and time that exist, with a time zone, as YYYY-MM-DDThh:mm:ssZ or YYYY-MM-DDThh:mm:ss+hh:mm'],
  ['time', 'a time with a time zone, as hh:mm:ssZ or hh:mm:ss+hh:mm'],
  ['duration', 'an ISO 8601 duration, such as P1DT2H'],
  ['email', 'an email address'],
  ['uri', 'an absolute URI, with its scheme and no spaces'],
  ['url', 'an absolute URL, with its scheme and no spaces'],
  ['uuid', 'a UUID, as 8-4-4-4-12 hexadecimal digits'],
]);

const count = (amount: unknown, noun: string): string => `${String(amount)} ${noun}${amount === 1 ? '' : 's'}`;
const formatName = (format: string): string => FORMATS.get(format) ?? `in the format ${format}`;
export const tooFewItems = (limit: unknown): string => `must have at least ${count(limit, 'item')}`;
export const tooManyItems = (limit: unknown): string => `must have at most ${count(limit, 'item')}`;

const MESSAGES: Readonly<Record<string, (error: ErrorObject) => string>> = {
  enum: ({ schema }) => mustBeOneOf(schema as JsonValue[]),
  format: ({ schema }) => `must be ${formatName(String(schema))}`,
  pattern: ({ schema }) => `must match the pattern ${shorten(String(schema), MAX_LIST_CHARS)}`,
  minimum: ({ schema }) => `must be at least ${String(schema)}`,
  maximum: ({ schema }) => `must be at most ${String(schema)}`,
  exclusiveMinimum: ({ schema }) => `must be greater than ${String(schema)}`,
  exclusiveMaximum: ({ schema }) => `must be less than ${String(schema)}`,
  multipleOf: ({ schema }) => `must be a multiple of ${String(schema)}`,
  minLength: ({ schema }) => `must have at least ${count(schema, 'character')}`,
  maxLength: ({ schema }) => `must have at most ${count(schema, 'character')}`,
  minProperties: ({ schema }) => `must have at least ${count(schema, 'key')}`,
  maxProperties: ({ schema }) => `must have at most ${count(schema, 'key')}`,
  unevaluatedItems: ({ params }) => tooManyItems(params.limit),
  uniqueItems: () => 'must not hold the same item twice',
  dependentRequired: ({ params }) => `is required when ${String(params.property)} is given`,
  unevaluatedProperties: () => 'is not a known field; remove it',
  propertyNames: ({ schema }) => `is not an allowed key; keys must fit ${excerpt(schema)}`,
  not: ({ schema }) => `must not fit ${excerpt(schema)}`,
  contains: ({ schema, params: { minContains, maxContains } }) =>
    `must have ${maxContains === undefined ? 'at least' : `${String(minContains)} to`} ` +
    `${count(maxContains ?? minContains, 'item')} fitting ${excerpt(schema)}`,
};

/** Why a quoted number was not read as one. */
const NUMBER_HINTS: readonly (readonly [RegExp, string])[] = [
  [/(?![0-9])\p{Nd}/u, 'write it with the digits 0-9'],
  [/[\u2010-\u2015\u2212]\d/, 'write the minus sign as "-"'],
  [/\d[,_'’\s]\d|\d\.\d{3}\.\d/, 'write it without a thousands separator, and with "." as the decimal point'],
  [/\d/, 'write it as a plain decimal, without quotes, a unit or leading zeros'],
];

export function messageFor(error: ErrorObject): string {
  return MESSAGES[error.keyword]?.(error) ?? `does not fit the schema's "${error.keyword}"`;
}

export function mustBeOneOf(allowed: readonly JsonValue[]): string {
  return allowed.length === 0 ? 'is not allowed; remove it' : `must be ${choices(allowed)}`;
}

/** What a value for any of these rules looks like, such as `an integer or null`. */
export function expectedOf(schema: CompiledSchema, rules: readonly Rule[]): string {
  const parts = leafBranches(schema, rules).map((rule) => schema.flatten(rule));
  const allowed = parts.flatMap((part) => part.find((rule) => rule.enum)?.enum ?? []);
  const types = parts
    .filter((part) => !part.some((rule) => rule.enum))
    .flatMap((part) => {
      const shape = FORMATS.get(part.find((rule) => rule.format)?.format ?? '');
      const names = part.find((rule) => rule.type)?.type ?? [];
      return names.map((name) => (name === 'string' && shape ? `a string holding ${shape}` : TYPES[name]));
    });
  return [...new Set(types), ...(allowed.length > 0 ? [choices([...new Set(allowed)])] : [])].join(' or ');
}

export function wrongType(expected: string, value: JsonValue): string {
  if (!expected) return mustBeOneOf([]);
  const wantsNumber = /\b(?:a number|an integer)\b/.test(expected);
  if (wantsNumber && typeof value === 'string') {
    if (JSON_NUMBER.test(value) && exactNumber(value) === undefined) return WOULD_ROUND;
    if (JSON_NUMBER.test(value) && Math.abs(Number(value)) >= MAX_INTEGER && !expected.includes('a number'))
      return WOULD_ROUND;
    if (JSON_NUMBER.test(value) && !Number.isInteger(Number(value)) && !expected.includes('a number')) {
      return `must be ${expected}, without quotes or a fraction`;
    }
    const hint = NUMBER_HINTS.find(([sign]) => sign.test(value))?.[1];
    if (hint) return `must be ${expected}; ${hint}`;
  }
  if (wantsNumber && typeof value === 'number') {
    return Math.abs(value) < MAX_INTEGER ? `must be ${expected}, without a fraction` : WOULD_ROUND;
  }
  return `must be ${expected}, not ${typeof value === 'boolean' ? 'a boolean' : TYPES[typeOf(value)]}`;
}

export function unknownKey(key: string, fields: readonly string[], unsent: readonly string[]): string {
  const near = nearestName(key, unsent);
  if (near !== undefined) return `is not a known field; did you mean ${near}?`;
  return `is not a known field; remove it${fields.length > 0 ? ` (the fields are ${listOf(fields, 200)})` : ''}`;
}

function choices(allowed: readonly JsonValue[]): string {
  const texts = allowed.map((entry) => JSON.stringify(entry));
  return `${texts.length > 1 ? 'one of ' : ''}${listOf(texts, MAX_LIST_CHARS)}`;
}

function listOf(names: readonly string[], maxChars: number): string {
  let text = '';
  for (const [i, name] of names.entries()) {
    if (i > 0 && text.length + name.length > maxChars) return `${text} and ${names.length - i} more`;
    text += `${i > 0 ? ', ' : ''}${shorten(name, maxChars)}`;
  }
  return text;
}

function excerpt(rule: unknown): string {
  const text = JSON.stringify(rule);
  return text.includes('"$ref"') || text.length > MAX_LIST_CHARS ? 'the schema given for that' : text;
}
