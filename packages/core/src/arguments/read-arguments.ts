import { cloneJson, isObject, type JsonObject } from '../json.js';
import type { InputBuilder, ResolvedSchema } from '../schema/normalize-schema.js';
import type { StandardResult } from '../schema/standard-schema.js';
import { compileSchema, type CompiledSchema } from './compiled-schema.js';
import { distinctIssues, findFaults, MAX_ISSUES, type Findings } from './find-faults.js';
import { formatPath } from './format-path.js';
import { wrongType } from './issue-messages.js';
import { mergeIssues } from './merge-issues.js';
import { WOULD_ROUND } from './numbers.js';
import { parseArguments } from './parse-arguments.js';
import { findPaths, type Parsed } from './parse-json.js';
import { repairValue } from './repair-value.js';
import { exceedsBytes, tooLarge } from './scan-json.js';
import type { ArgumentReader, Issue, ReadOptions, ReadResult, Repair } from './types.js';

interface Checked extends Findings {
  readonly value: JsonObject;
  readonly repairs: readonly Repair[];
}

const refuse = (issues: readonly Issue[]): ReadResult => ({ ok: false, issues: distinctIssues(issues) });

/** Compiles a schema once. Throws a `TypeError` when that cannot be done. */
export function createArgumentReader({ json, validate, convert }: ResolvedSchema): ArgumentReader {
  const schema = compileSchema(json);
  return (text, options) => {
    const repairs: Repair[] = [];
    const parsed = parseArguments(text, options, repairs);
    if (!('value' in parsed)) return refuse([parsed]);
    if (!isObject(parsed.value)) return refuse([{ path: '', message: wrongType('one JSON object', parsed.value) }]);

    const checked = check(schema, parsed, repairs, options, text.length);
    const losses = parsed.written !== undefined || checked.repairs.length > 0 ? findLosses(checked, options) : [];
    if (losses.length > 0)
      return refuse([...checked.faults.filter((fault) => !validate || fault.structural), ...losses]);
    if (checked.isFlood) return refuse([...checked.faults.filter((fault) => fault.structural), ...checked.faults]);
    // A validator may run queries, so where the arguments need authorising, it must not see any that cannot be.
    const isLeftToValidator =
      validate && !(options.beforeValidation && checked.faults.some((fault) => fault.structural));
    if (!isLeftToValidator && checked.faults.length > 0) return refuse(checked.faults);
    const build = validate ?? convert;
    if (build && options.beforeValidation)
      return options.beforeValidation(cloneJson(checked.value)).then(() => buildInput(build, checked, options));
    if (build) return buildInput(build, checked, options);
    return { ok: true, arguments: checked.value, input: cloneJson(checked.value), repairs: checked.repairs };
  };
}

function check(schema: CompiledSchema, parsed: Parsed, repairs: Repair[], options: ReadOptions, size: number): Checked {
  const sent = parsed.value as JsonObject;
  if (schema.fits(schema.root, sent)) return { value: sent, repairs, faults: [], isFlood: false };
  if (!options.repair) return { value: sent, repairs, ...findFaults(schema, sent) };

  const repaired = repairValue(schema, parsed, options.limits, size);
  const found = findFaults(schema, repaired.value);
  const faults = found.faults.map((fault) => {
    const inner = repaired.undecoded.get(fault.path);
    if (!inner) return fault;
    const place = inner.path === fault.path ? '' : `${inner.path} `;
    return { ...fault, message: `${fault.message}; inside the string, ${place}${inner.message}` };
  });
  return {
    value: repaired.value as JsonObject,
    repairs: [...repairs, ...repaired.repairs],
    faults,
    isFlood: found.isFlood,
  };
}

/** What the logged arguments could not carry: a rounded number, or growth past the limit. */
function findLosses({ value }: Checked, { limits }: ReadOptions): Issue[] {
  const rounded = findPaths(value, (item) => item === Infinity, MAX_ISSUES);
  if (rounded.length > 0) return rounded.map((path) => ({ path: formatPath(path), message: WOULD_ROUND }));
  return exceedsBytes(JSON.stringify(value), limits) ? [{ path: '', message: tooLarge(limits) }] : [];
}

function buildInput(
  build: InputBuilder,
  { value, repairs, faults }: Checked,
  options: ReadOptions,
): ReadResult | Promise<ReadResult> {
  const structural = faults.filter((fault) => fault.structural);
  const finish = (result: StandardResult<unknown>): ReadResult => {
    if (result.issues) return { ok: false, issues: mergeIssues(faults, result.issues, value) };
    return structural.length > 0 ? refuse(structural) : { ok: true, arguments: value, input: result.value, repairs };
  };
  // A validator may well trip over a value of the wrong shape. That is the model's mistake, not the developer's.
  const recover = (error: unknown): ReadResult => {
    if (structural.length === 0) throw error;
    return refuse(structural);
  };
  try {
    const result = build(cloneJson(value), options.onValidated);
    return 'then' in result ? Promise.resolve(result).then(finish, recover) : finish(result);
  } catch (error) {
    return recover(error);
  }
}
