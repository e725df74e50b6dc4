import { ToolError, type SandboxOperation } from '@countersign/core';
import {
  is,
  isObject,
  MAX_TIMER_MS,
  optionMistakes,
  type OptionRule,
  type OptionRules,
} from '@countersign/core/internal';

const isText = (value: unknown): value is string => typeof value === 'string' && !value.includes('\0');

const SOURCE = is.required([isText, 'text with no NUL character']);
const PATH: OptionRule = [
  (value) => isText(value) && value.length <= 4096,
  'a path of up to 4096 characters, with no NUL',
];
const ENCODING = is.oneOf(['utf-8', 'base64']);
const TIMEOUT: OptionRule = [
  (value) => typeof value === 'number' && value > 0 && value <= MAX_TIMER_MS,
  `milliseconds above zero, up to ${MAX_TIMER_MS}`,
];

const FIELDS: Record<SandboxOperation['type'], OptionRules> = {
  'files.read': { path: is.required(PATH), encoding: ENCODING },
  'files.write': { path: is.required(PATH), data: is.required(is.text), encoding: ENCODING },
  'files.list': { path: PATH },
  'files.exists': { path: is.required(PATH) },
  'commands.run': { command: SOURCE, cwd: PATH, timeoutMs: TIMEOUT },
  'code.run': { language: is.required(is.oneOf(['javascript', 'python', 'shell'])), code: SOURCE, timeoutMs: TIMEOUT },
};

/** Throws a `ToolError` for a malformed operation. Whether a path stays in the workspace is for the backend to say. */
export function checkOperation(operation: unknown): asserts operation is SandboxOperation {
  const { type, ...given } = isObject(operation) ? operation : ({} as Record<string, unknown>);
  if (typeof type !== 'string' || !Object.hasOwn(FIELDS, type)) {
    throw new ToolError(`A sandbox operation needs a "type", one of ${Object.keys(FIELDS).join(', ')}.`);
  }
  const defined = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  const mistakes = optionMistakes(defined, FIELDS[type as SandboxOperation['type']]);
  if (mistakes.length > 0) throw new ToolError(`${type}: ${mistakes.join(' ')}`);
  if (type === 'files.write' && given.encoding === 'base64' && !isBase64(given.data as string)) {
    throw new ToolError(`files.write: "data" is not base64. Correct it, or use the encoding utf-8.`);
  }
}

/** A path that ends in `/` or `.` can name only a folder. */
export const endsAsFolder = (path: string): boolean => /(?:^|\/)\.?$/.test(path);

// Buffer.from skips what it cannot decode, which would write a damaged file.
function isBase64(data: string): boolean {
  const digits = data.replace(/\s/g, '').replace(/={1,2}$/, '');
  return !/[^A-Za-z0-9+/]/.test(digits) && digits.length % 4 !== 1;
}
