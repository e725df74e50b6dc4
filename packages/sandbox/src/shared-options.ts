import { isObject } from '@countersign/core/internal';

export type Rule = readonly [holds: (value: unknown) => boolean, expected: string];

export const DEFAULT_MAX_OUTPUT_BYTES = 20_000;
export const DEFAULT_MAX_FILE_BYTES = 10 * 1024 * 1024;

export const APPROVAL: Rule = [(value: unknown): boolean => value !== null, 'an approval policy'];
export const BYTES: Rule = [
  (value: unknown): boolean => Number.isSafeInteger(value) && Number(value) > 0,
  'a whole number above 0',
];
export const STRINGS: Rule = [
  (value: unknown): boolean => isObject(value) && Object.values(value).every((text) => typeof text === 'string'),
  'an object of strings',
];
