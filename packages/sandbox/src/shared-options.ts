import { is, type OptionRules } from '@countersign/core/internal';

export const DEFAULT_MAX_OUTPUT_BYTES = 20_000;
export const DEFAULT_MAX_FILE_BYTES = 10 * 1024 * 1024;
export const DEFAULT_COMMAND_MS = 30_000;
export const MAX_LISTED_ENTRIES = 1000;

/** The options that every backend takes. */
export const SHARED_RULES: OptionRules<Record<'approval' | 'env' | 'maxOutputBytes' | 'maxFileBytes', unknown>> = {
  approval: [(value: unknown): boolean => value !== null, 'an approval policy'],
  env: is.objectOf(is.text, 'an object of strings'),
  maxOutputBytes: is.wholeNumber(1),
  maxFileBytes: is.wholeNumber(1),
};
