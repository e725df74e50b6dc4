import { createArgumentReader } from '@countersign/core/internal';
import type { ReadOptions, ReadResult } from '../../src/arguments/types.js';
import type { JsonSchema } from '../../src/json.js';
import { DEFAULT_LIMITS } from '../../src/limits.js';

export const REPAIRING: ReadOptions = { limits: DEFAULT_LIMITS, repair: true };
export const STRICT: ReadOptions = { limits: DEFAULT_LIMITS, repair: false };

export const read = (json: JsonSchema, text: string, options = REPAIRING): ReadResult =>
  createArgumentReader({ json })(text, options) as ReadResult;

/** The handler's input, or the issues as lines. */
export const outcomeOf = (result: ReadResult): unknown =>
  result.ok ? result.input : result.issues.map(({ path, message }) => `${path}: ${message}`).join('\n');

/** Reads the JSON text of one field, `v`. */
export const readField = (v: object, text: string, rest: object = {}): unknown =>
  outcomeOf(read({ type: 'object', properties: { v: v as JsonSchema }, ...rest }, `{"v":${text}}`));
