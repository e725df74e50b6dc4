import { messageOf } from '../errors.js';
import { deepFreeze, isObject, type JsonSchema } from '../json.js';
import { LONGEST_TIMER_MS } from '../limits.js';
import { resolveSchema, type ResolvedSchema } from '../schema/normalize-schema.js';
import { fieldNamesOf, requireObjectRoot } from '../schema/object-root.js';
import { layersOf, normalizeApproval, type PolicyFunction } from './approval.js';
import type { ToolSpec } from './spec.js';

/** A spec with the parts that JSON cannot hold. */
export interface BuiltSpec {
  readonly spec: ToolSpec;
  readonly input: ResolvedSchema;
  readonly output: ResolvedSchema | undefined;
  readonly functions: ReadonlyMap<string, PolicyFunction>;
}

const NAME = /^[A-Za-z0-9_.-]{1,128}$/;
const isText = (value: unknown): boolean => typeof value === 'string' && value !== '';
const isFlag = (value: unknown): boolean => typeof value === 'boolean';

const CHECKS: Record<string, [test: (value: unknown) => boolean, expected: string]> = {
  description: [(value) => typeof value === 'string', 'text'],
  bindingId: [isText, 'text that is not empty'],
  handler: [(value) => typeof value === 'function', 'a function'],
  readOnly: [isFlag, 'true or false'],
  idempotent: [isFlag, 'true or false'],
  timeoutMs: [
    (value) => typeof value === 'number' && value > 0 && value <= LONGEST_TIMER_MS,
    `a number of milliseconds from 1 to ${LONGEST_TIMER_MS}`,
  ],
  version: [(value) => isText(value) || Number.isFinite(value), 'text or a number'],
  sensitive: [(value) => Array.isArray(value) && value.every(isText), 'a list of field paths'],
};

export const TOOL_OPTIONS: readonly string[] = [
  'name',
  'inputSchema',
  'outputSchema',
  'approval',
  ...Object.keys(CHECKS),
];

/** Checks a tool's options. Every mistake is a `TypeError` that starts with `place`, or else the tool's name. */
export function buildSpec(options: unknown, place?: string): BuiltSpec {
  if (!isObject(options)) throw new TypeError('defineTool takes an object with a name and an inputSchema.');
  try {
    return build(options);
  } catch (cause) {
    throw new TypeError(`${place ?? `Tool ${JSON.stringify(options.name)}`}: ${messageOf(cause)}`, { cause });
  }
}

function build(options: Record<string, unknown>): BuiltSpec {
  checkOptions(options);
  const { name, description = '', bindingId, sensitive } = options as unknown as Partial<ToolSpec> & { name: string };
  const resolved = resolveSchema(options.inputSchema, 'input');
  const input = { ...resolved, json: requireObjectRoot(resolved.json) };
  const output = options.outputSchema === undefined ? undefined : resolveSchema(options.outputSchema, 'output');
  const approval = normalizeApproval(options.approval === undefined ? 'never' : options.approval, { name, bindingId });
  checkFields(
    'approval.editable',
    layersOf(approval.spec).flatMap((layer) => layer.editable ?? []),
    input.json,
  );
  checkFields('sensitive', sensitive?.map((path) => path.split('.')[0]!) ?? [], input.json);
  const settings = ['readOnly', 'idempotent', 'timeoutMs', 'version'].filter((key) => options[key] !== undefined);
  const spec: ToolSpec = {
    name,
    description,
    inputSchema: input.json,
    ...(output && { outputSchema: output.json }),
    approval: approval.spec,
    bindingId: bindingId ?? name,
    ...Object.fromEntries(settings.map((key) => [key, options[key]])),
    ...(sensitive && { sensitive: [...sensitive] }),
  };
  return { spec: deepFreeze(spec), input, output, functions: approval.functions };
}

function checkOptions(options: Record<string, unknown>): void {
  // A misspelt `approval` would otherwise leave the tool unguarded.
  const stray = Object.keys(options).find((key) => !TOOL_OPTIONS.includes(key));
  if (stray) throw new TypeError(`there is no option "${stray}". The options are ${TOOL_OPTIONS.join(', ')}.`);
  if (typeof options.name !== 'string' || !NAME.test(options.name)) {
    throw new TypeError('the name must be 1 to 128 letters, digits, "_", "." or "-".');
  }
  if (options.inputSchema === undefined)
    throw new TypeError('inputSchema is missing. Use {} for a tool with no input.');
  for (const [key, [test, expected]] of Object.entries(CHECKS)) {
    if (options[key] !== undefined && !test(options[key])) throw new TypeError(`${key} must be ${expected}.`);
  }
}

function checkFields(option: string, names: readonly string[], schema: JsonSchema): void {
  if (names.length === 0) return;
  const fields = fieldNamesOf(schema);
  const isOpen = fields.length === 0 && schema.additionalProperties !== false;
  const missing = names.find((name) => !isOpen && !fields.includes(name));
  if (missing === undefined) return;
  throw new TypeError(
    `${option} names "${missing}", which is not an argument. The arguments are: ${fields.join(', ')}.`,
  );
}
