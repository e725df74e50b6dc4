import { canonicalJson, isObject, type JsonObject, type JsonValue } from '../json.js';
import type { Limits } from '../limits.js';
import { allowsType, entriesOf, fieldOf, type CompiledSchema } from './compiled-schema.js';
import type { Rule } from './extract-rules.js';
import { MAX_ISSUES } from './find-faults.js';
import { formatPath, type Path } from './format-path.js';
import { leafBranches, narrowUnion } from './narrow-union.js';
import { exactNumber, JSON_NUMBER, looksRounded } from './numbers.js';
import { parseJson, type Parsed } from './parse-json.js';
import type { Issue, Repair } from './types.js';

/** Steps allowed for each character sent. Nested unions multiply the ways to read a value; past this, none is tried. */
const STEPS_PER_CHARACTER = 8;
const LEAST_STEPS = 20_000;

interface Outcome extends Parsed {
  /** The first few of `count`. */
  readonly repairs: readonly Repair[];
  readonly count: number;
}

export interface Repaired {
  readonly value: JsonValue;
  readonly repairs: readonly Repair[];
  /** Why JSON inside a string was not decoded, which says more than that a string is the wrong type. */
  readonly undecoded: ReadonlyMap<string, Issue>;
}

/** Brings a value as near to the schema as the rules allow. The result may still not fit. */
export function repairValue(schema: CompiledSchema, parsed: Parsed, limits: Limits, characters: number): Repaired {
  const repairer = new Repairer(schema, limits, LEAST_STEPS + characters * STEPS_PER_CHARACTER);
  const { value, repairs, count } = repairer.repair(schema.root, unchanged(parsed), []);
  const more = count > repairs.length ? [{ path: '', message: `made ${count - repairs.length} more repairs` }] : [];
  return { value, repairs: [...repairs, ...more], undecoded: repairer.undecoded };
}

const unchanged = ({ value, written }: Parsed): Outcome => ({ value, written, repairs: [], count: 0 });

/** `next`, with the repairs that came before it. */
function after(earlier: Outcome, next: Outcome): Outcome {
  if (earlier.count === 0) return next;
  const repairs = [...earlier.repairs, ...next.repairs].slice(0, MAX_ISSUES);
  return { ...next, repairs, count: earlier.count + next.count };
}

function changed(from: Outcome, { value, written }: Parsed, path: Path, message: string): Outcome {
  return after(from, { value, written, repairs: [{ path: formatPath(path), message }], count: 1 });
}

/** The one other scalar that a value could have been meant as. */
function reread({ value, written }: Parsed): [value: JsonValue, message: string] | undefined {
  if (typeof value === 'number') {
    const text = typeof written === 'string' ? written : String(value);
    // An SDK, a gateway or an adapter may have parsed the text and written it again. `e0` shows that none did.
    const digits = looksRounded(text) ? undefined : /^(-?\d+)(?:e0)?$/.exec(text)?.[1];
    return digits === undefined ? undefined : [digits, 'turned a whole number into a string'];
  }
  if (typeof value !== 'string') return undefined;
  if (/^(?:true|false)$/i.test(value)) return [value.toLowerCase() === 'true', 'read a quoted boolean'];
  const number = JSON_NUMBER.test(value) ? exactNumber(value) : undefined;
  return number === undefined ? undefined : [number, 'read a quoted number'];
}

/** It never changes what it is given, so that each branch of a union starts from what was sent. */
class Repairer {
  readonly undecoded = new Map<string, Issue>();
  readonly #tried = new Map<Rule, Map<JsonValue, Outcome>>();

  constructor(
    private readonly schema: CompiledSchema,
    private readonly limits: Limits,
    private steps: number,
  ) {}

  repair(rule: Rule, given: Outcome, path: Path): Outcome {
    const { schema } = this;
    if (--this.steps < 0 || schema.fits(rule, given.value)) return given;
    let outcome = this.#matchCase(rule, this.#convert(rule, given, path), path);
    if (!allowsType(rule, outcome.value)) return outcome;
    outcome = this.#repairMembers(rule, outcome, path);
    for (const part of schema.partsOf(rule)) outcome = this.repair(part, outcome, path);
    for (const union of [rule.anyOf, rule.oneOf]) if (union) outcome = this.#repairUnion(union, outcome, path);
    for (const part of schema.conditionalsOf(rule, outcome.value)) outcome = this.repair(part, outcome, path);
    return outcome;
  }

  #convert(rule: Rule, given: Outcome, path: Path): Outcome {
    const { value } = given;
    if (value !== Infinity && allowsType(rule, value)) return given;
    const other = reread(given);
    if (other) return allowsType(rule, other[0]) ? changed(given, { value: other[0] }, path, other[1]) : given;
    if (typeof value !== 'string') return given;

    const text = value.trim();
    const container = text.startsWith('{') ? {} : text.startsWith('[') ? [] : undefined;
    if (!container || !allowsType(rule, container)) return given;
    this.steps -= text.length;
    const decoded = parseJson(text, this.limits, path);
    if ('value' in decoded) return changed(given, decoded, path, 'decoded JSON that was sent as a string');
    if (this.undecoded.size < MAX_ISSUES) this.undecoded.set(formatPath(path), decoded);
    return given;
  }

  #matchCase({ enum: allowed }: Rule, given: Outcome, path: Path): Outcome {
    const { value } = given;
    if (!allowed || typeof value !== 'string' || allowed.includes(value)) return given;
    const lower = value.toLowerCase();
    const [match, rival] = new Set(
      allowed.filter((entry) => typeof entry === 'string' && entry.toLowerCase() === lower),
    );
    if (match === undefined || rival !== undefined) return given;
    return changed(given, { value: match }, path, 'matched an allowed value in another case');
  }

  #repairMembers(rule: Rule, given: Outcome, path: Path): Outcome {
    const { schema } = this;
    const repairs: Repair[] = [];
    let count = 0;
    let copy: JsonObject | undefined;
    let writtenCopy: JsonObject | undefined;
    for (const [key, value] of entriesOf(given.value)) {
      const place = [...path, key];
      const members = schema.membersOf(rule, key) || [];
      let member = unchanged({ value, written: memberOf(given.written, key) });
      const isAbsent = isBlankOption(rule, key, value) && members.some((inner) => !schema.fits(inner, value));
      if (isAbsent) member = changed(member, member, place, `left out ${value === null ? 'null' : 'an empty string'}`);
      else for (const inner of members) member = this.repair(inner, member, place);
      if (member.count === 0) continue;

      copy ??= shallowCopy(given.value);
      if (isAbsent) delete copy[key];
      else copy[key] = member.value;
      if (member.written ?? given.written)
        (writtenCopy ??= shallowCopy(given.written ?? {}))[key] = member.written ?? null;
      if (repairs.length < MAX_ISSUES) repairs.push(...member.repairs.slice(0, MAX_ISSUES - repairs.length));
      count += member.count;
    }
    return copy ? after(given, { value: copy, written: writtenCopy ?? given.written, repairs, count }) : given;
  }

  #repairUnion(union: readonly Rule[], given: Outcome, path: Path): Outcome {
    const { schema } = this;
    if (union.some((branch) => schema.fits(branch, given.value))) return given;
    const all = leafBranches(schema, union);
    const branches = typeof given.value === 'object' ? narrowUnion(schema, all, given.value).branches : all;
    const tries = branches.map((branch) => ({ branch, ...this.#tryBranch(branch, given, path) }));
    // A search that was cut short may have missed a second reading.
    if (this.steps < 0) return given;

    const fitting = tries.filter(({ branch, value }) => schema.fits(branch, value));
    const fewest = Math.min(...fitting.map(({ count }) => count));
    const [best, ...rivals] = fitting.filter(({ count }) => count === fewest);
    if (best)
      return rivals.every(({ value }) => canonicalJson(value) === canonicalJson(best.value))
        ? after(given, best)
        : given;

    // Nothing fits. Keeping the repairs of the one branch that was meant leaves only the real faults to report.
    const meant = tries.filter(({ branch, value }) => {
      const narrowed = narrowUnion(schema, all, value);
      return !narrowed.badTag && narrowed.branches.length === 1 && narrowed.branches[0] === branch;
    });
    return meant.length === 1 && meant[0] ? after(given, meant[0]) : given;
  }

  /** Remembered, because the branches of a recursive union reach the same objects again. */
  #tryBranch(branch: Rule, given: Outcome, path: Path): Outcome {
    if (!isObject(given.value) && !Array.isArray(given.value)) return this.repair(branch, unchanged(given), path);
    const tried = this.#tried.get(branch) ?? new Map<JsonValue, Outcome>();
    this.#tried.set(branch, tried);
    const outcome = tried.get(given.value) ?? this.repair(branch, unchanged(given), path);
    tried.set(given.value, outcome);
    return outcome;
  }
}

function isBlankOption(rule: Rule, key: string | number, value: JsonValue): boolean {
  if ((value !== null && value !== '') || typeof key === 'number') return false;
  return fieldOf(rule, key) !== undefined && !rule.required?.includes(key);
}

function memberOf(container: JsonValue | undefined, key: string | number): JsonValue | undefined {
  return container && Object.hasOwn(container as object, key) ? (container as JsonObject)[key] : undefined;
}

function shallowCopy(container: JsonValue): JsonObject {
  return (Array.isArray(container) ? [...container] : { ...(container as JsonObject) }) as JsonObject;
}
