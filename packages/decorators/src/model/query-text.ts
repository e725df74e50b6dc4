// A query string or a form holds only text, so its transforms parse: `value === 'true'`, `value.split(',')`,
// `JSON.parse(value)`. Given JSON they throw, or quietly lose the value. The model still sends JSON, and such a
// transform is handed the text that an HTTP client would have sent.
import { isObject } from '@countersign/core/internal';
import { answerOf, THREW } from './probe-transform.js';
import { builtInOf } from './type-sources.js';
import type { Declaration, Shape, TextForm } from './types.js';

export const AS_WORD: TextForm = { write: String };
const AS_DIGIT: TextForm = { write: (value) => (value ? '1' : '0') };
const AS_JSON: TextForm = { write: (value) => JSON.stringify(value) };
const AS_JOINED = [',', ';', '|', ' '].map((separator): TextForm => ({
  separator,
  write: (value) => (Array.isArray(value) ? value.join(separator) : JSON.stringify(value)),
}));

const TIMES = ['2027-01-30T09:00:00.000Z', '2027-01-31T09:00:00.000Z'];

/** How to write a value for a field's transforms; nothing when they take JSON as it is, or no form is known. */
export function textFormOf(field: Declaration, shape: Shape): TextForm | undefined {
  switch (shape.kind) {
    case 'scalar':
      if (shape.types.join() === 'boolean') return booleanForm(field);
      return shape.types.join() === 'number' ? formFor(field, () => 7, [AS_WORD], Number.isFinite) : undefined;
    case 'date':
      return undefined;
    case 'array':
    case 'set':
      return listForm(field, shape.item);
    case 'any':
      return objectForm(field) ?? listForm(field, shape);
    default:
      return objectForm(field);
  }
}

/** True when the transforms fail on the simplest values that the model could send. */
export function rejectsSamples(field: Declaration, shape: Shape): boolean {
  const fails = (sample: unknown): boolean => {
    const answer = answerOf(field, sample);
    return answer === THREW || (answer instanceof Date && Number.isNaN(answer.getTime()));
  };
  if (shape.kind === 'date') return [TIMES[0], TIMES[0]!.slice(0, 10), new Date(TIMES[0]!)].every(fails);
  if (shape.kind === 'array') return [[], twoOf(field, shape.item)].every(fails);
  // A transform of an object may well need its fields, so it is suspect only if text suits it better.
  return (shape.kind === 'object' || shape.kind === 'dto') && fails({}) && !fails('1');
}

/** `sample` makes a fresh value each time, because a transform may change what it is given. */
function formFor(
  field: Declaration,
  sample: () => unknown,
  forms: readonly TextForm[],
  survives: (answer: unknown) => boolean,
): TextForm | undefined {
  if (survives(answerOf(field, sample()))) return undefined;
  return forms.find(({ write }) => survives(answerOf(field, write(sample()))));
}

function booleanForm(field: Declaration): TextForm | undefined {
  const tellsApart = (write: (value: boolean) => unknown): boolean =>
    answerOf(field, write(true)) === true && [false, undefined].includes(answerOf(field, write(false)) as boolean);
  const keepsFalse = (write: (value: boolean) => unknown): boolean => answerOf(field, write(false)) === false;
  const asItIs = { write: (value: boolean) => value };
  const fitting = [asItIs, AS_WORD, AS_DIGIT].filter(({ write }) => tellsApart(write));
  const best = fitting.find(({ write }) => keepsFalse(write)) ?? fitting[0];
  return best === asItIs ? undefined : (best as TextForm | undefined);
}

function listForm(field: Declaration, item: Shape): TextForm | undefined {
  const canJoin = item.kind === 'scalar' || item.kind === 'date' || item.kind === 'any';
  const hasTwo = (answer: unknown): boolean =>
    (Array.isArray(answer) || answer instanceof Set) && [...answer].length === 2;
  // JSON comes last, because a split at commas would cut it in two as well.
  return formFor(field, () => twoOf(field, item), [...(canJoin ? AS_JOINED : []), AS_JSON], hasTwo);
}

function objectForm(field: Declaration): TextForm | undefined {
  const sample = (): object => ({ sample: 1 });
  const isKept = (answer: unknown): boolean => isObject(answer) && answer.sample === 1;
  // One that picks the keys it knows drops the sample's, but it still throws on an object and reads an empty one.
  const picks =
    answerOf(field, sample()) === THREW && answerOf(field, '{') === THREW && isObject(answerOf(field, '{}'));
  return picks ? AS_JSON : formFor(field, sample, [AS_JSON], isKept);
}

/** Allowed values where the rules list them, since a transform may drop any other. */
function twoOf({ rules }: Declaration, item: Shape): unknown[] {
  const listed = rules.flatMap((rule) => builtInOf(rule)?.values?.(rule.constraints as never) ?? []);
  if (listed.length >= 2) return listed.slice(0, 2);
  if (item.kind === 'date') return [...TIMES];
  if (item.kind === 'array') return [[], []];
  if (item.kind !== 'scalar' && item.kind !== 'any') return [{}, {}];
  const type = item.kind === 'scalar' ? item.types[0] : 'string';
  return type === 'string' ? ['1', '2'] : type === 'number' ? [1, 2] : [true, false];
}
