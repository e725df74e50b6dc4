// zod writes no JSON Schema for a schema that holds a date, and its error does not say where the date is.
import type { Path } from '../arguments/format-path.js';
import type { JsonSchema } from '../json.js';
import { findMarks, type MarkedPlace } from './find-marks.js';
import { NOT_A_TIME, parseDate } from './parse-date.js';
import type { StandardIssue, StandardSchema, Validator } from './standard-schema.js';
import { rewrite } from './walk.js';

/** What zod passes to `override` for each part of a schema. */
interface Part {
  readonly zodSchema: { readonly _zod: { readonly def: { readonly type: string; readonly coerce?: boolean } } };
  readonly jsonSchema: Record<string, unknown>;
  readonly path: Path;
}

/** What `new Date` makes a date of, beside text. */
const OTHER_TYPES = ['null', 'number', 'boolean', 'array'];
const NOT_JSON = new Set('date bigint symbol undefined void nan custom function transform map set'.split(' '));

/**
 * Reads a zod schema that zod itself has refused to write, with each `z.coerce.date()` as a time. Throws for a field
 * that JSON cannot carry, and gives nothing if it finds neither.
 */
export function readZodDates(
  standard: StandardSchema['~standard'],
  side: 'input' | 'output',
): { readonly json: JsonSchema; readonly validate: Validator } | undefined {
  let hasDates = false;
  const write = (date: JsonSchema): JsonSchema => {
    const override = ({ zodSchema, jsonSchema, path }: Part): void => {
      const { type, coerce } = zodSchema._zod.def;
      if (!NOT_JSON.has(type)) return;
      if (type !== 'date' || !coerce) throw new TypeError(whyNotJson(type, path));
      hasDates = true;
      Object.assign(jsonSchema, date);
    };
    const options = { target: 'draft-2020-12', libraryOptions: { unrepresentable: 'any', override } };
    return standard.jsonSchema[side](options);
  };
  const json = write({ type: 'string', format: 'date-time' });
  if (!hasDates) return undefined;
  const checkDates = createDateCheck(write({ 'x-date': true }));
  return {
    json,
    validate(value) {
      const issues = checkDates(value);
      return issues.length > 0 ? { issues } : standard.validate(value);
    },
  };
}

function whyNotJson(type: string, path: Path): string {
  const names = path.filter((_, at) => path[at - 1] === 'properties' && path[at - 2] !== 'properties');
  const place = names.length > 0 ? `the field "${names.join('.')}"` : 'it';
  const fix = type === 'date' ? 'Use z.coerce.date() or z.iso.datetime().' : 'Use a type that JSON has.';
  return `${place} has the type ${type}, which JSON cannot carry. ${fix}`;
}

/**
 * zod calls `new Date`, which takes "room 5", 5 and null, and in a union it has the last word. So wherever a date may
 * stand, a value must be a time, or be of use to another branch.
 */
function createDateCheck(withDates: JsonSchema): (value: unknown) => StandardIssue[] {
  const marked = rewrite(withDates, (schema) => {
    const types = [schema.type ?? []].flat().map((type) => (type === 'integer' ? 'number' : String(type)));
    return { ...schema, ...Object.fromEntries(types.map((type) => [`x-${type}`, true])) };
  });
  const marks = new Map(['date', ...OTHER_TYPES].map((type) => [type, findMarks(marked, `x-${type}`)]));

  function isMisread(value: unknown, path: Path): boolean {
    if (typeof value === 'string') return !Number.isNaN(Date.parse(value)) && !parseDate(value);
    const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
    return marks.has(type) && !path.reduce((place, key) => place?.member(key), marks.get(type))?.isMarked;
  }

  function visit(value: unknown, place: MarkedPlace | undefined, path: Path): StandardIssue[] {
    if (place?.isMarked && isMisread(value, path)) return [{ path, message: NOT_A_TIME }];
    if (!place || typeof value !== 'object' || value === null) return [];
    const members: [string | number, unknown][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
    return members.flatMap(([key, member]) => visit(member, place.member(key), [...path, key]));
  }

  return (value) => visit(value, marks.get('date'), []);
}
