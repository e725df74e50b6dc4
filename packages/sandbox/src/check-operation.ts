import { ToolError, type SandboxOperation } from '@countersign/core';
import { isObject, LONGEST_TIMER_MS } from '@countersign/core/internal';

type Rule = readonly [holds: (value: unknown) => boolean, expected: string];

const optional = ([holds, expected]: Rule): Rule => [(value) => value === undefined || holds(value), expected];
const oneOf = (...values: unknown[]): Rule => [(value) => values.includes(value), `one of ${values.join(', ')}`];
const isText = (value: unknown): value is string => typeof value === 'string' && !value.includes('\0');

const DATA: Rule = [(value) => typeof value === 'string', 'text'];
const SOURCE: Rule = [isText, 'text with no NUL character'];
const PATH: Rule = [(value) => isText(value) && value.length <= 4096, 'a path of up to 4096 characters, with no NUL'];
const ENCODING = optional(oneOf('utf-8', 'base64'));
const TIMEOUT = optional([
  (value) => typeof value === 'number' && value > 0 && value <= LONGEST_TIMER_MS,
  `milliseconds above zero, up to ${LONGEST_TIMER_MS}`,
]);

const FIELDS: Record<SandboxOperation['type'], Record<string, Rule>> = {
  'files.read': { path: PATH, encoding: ENCODING },
  'files.write': { path: PATH, data: DATA, encoding: ENCODING },
  'files.list': { path: optional(PATH) },
  'files.exists': { path: PATH },
  'commands.run': { command: SOURCE, cwd: optional(PATH), timeoutMs: TIMEOUT },
  'code.run': { language: oneOf('javascript', 'python', 'shell'), code: SOURCE, timeoutMs: TIMEOUT },
};

/** Throws a `ToolError` for a malformed operation. Whether a path stays in the workspace is for the backend to say. */
export function checkOperation(operation: unknown): asserts operation is SandboxOperation {
  const { type, ...given } = isObject(operation) ? operation : ({} as Record<string, unknown>);
  if (typeof type !== 'string' || !Object.hasOwn(FIELDS, type)) {
    throw new ToolError(`A sandbox operation needs a "type", one of ${Object.keys(FIELDS).join(', ')}.`);
  }
  const fields = FIELDS[type as SandboxOperation['type']];
  const stray = Object.keys(given).find((name) => given[name] !== undefined && !Object.hasOwn(fields, name));
  if (stray !== undefined) {
    throw new ToolError(`${type} has no field "${stray}". Its fields are ${Object.keys(fields).join(', ')}.`);
  }
  for (const [name, [holds, expected]] of Object.entries(fields)) {
    if (!holds(given[name])) throw new ToolError(`${type}: "${name}" must be ${expected}.`);
  }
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
