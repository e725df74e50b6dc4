import { isObject } from '../json.js';

/** What an option may hold. `expected` completes "it must be …". An option that is `undefined` is not tested. */
export type OptionRule = readonly [test: (value: unknown) => boolean, expected: string, isRequired?: boolean];

/** A rule for every option of a type, so that the compiler refuses a table that has fallen behind it. */
export type OptionRules<Options = Record<string, unknown>> = { readonly [Name in keyof Options]-?: OptionRule };

const rule = (test: OptionRule[0], expected: string): OptionRule => [test, expected];

/** The rules that many options share. */
export const is = {
  /** For an option that is checked where it is used. */
  anything: rule(() => true, 'given'),
  text: rule((value) => typeof value === 'string', 'text'),
  nonEmptyText: rule((value) => typeof value === 'string' && value !== '', 'text that is not empty'),
  flag: rule((value) => typeof value === 'boolean', 'true or false'),
  function: rule((value) => typeof value === 'function', 'a function'),
  object: rule(isObject, 'an object'),
  list: rule(Array.isArray, 'a list'),
  wholeNumber: (least: number, most = Infinity): OptionRule => [
    (value) => Number.isInteger(value) && Number(value) >= least && Number(value) <= most,
    most === Infinity ? `a whole number, ${least} or more` : `a whole number from ${least} to ${most}`,
  ],
  oneOf: (values: readonly string[]): OptionRule => [
    (value) => values.includes(value as string),
    `one of ${values.join(', ')}`,
  ],
  listOf: ([test]: OptionRule, expected: string): OptionRule => [
    (value) => Array.isArray(value) && value.every((item) => test(item)),
    expected,
  ],
  objectOf: ([test]: OptionRule, expected: string): OptionRule => [
    (value) => isObject(value) && Object.values(value).every((member) => test(member)),
    expected,
  ],
  required: ([test, expected]: OptionRule): OptionRule => [test, expected, true],
} as const;
