import { isObject, type JsonObject, type JsonValue } from '../json.js';
import { pointerKeys } from '../schema/resolve-refs.js';
import { allowsType, entriesOf, fieldOf, type CompiledSchema } from './compiled-schema.js';
import type { Rule } from './extract-rules.js';
import { formatPath, type Path } from './format-path.js';
import {
  expectedOf,
  messageFor,
  mustBeOneOf,
  tooFewItems,
  tooManyItems,
  unknownKey,
  wrongType,
} from './issue-messages.js';
import { closestBranch, leafBranches, narrowUnion, requiredOf } from './narrow-union.js';
import { spellingHint, withHint } from './spelling-hint.js';
import type { Issue } from './types.js';

export const MAX_ISSUES = 100;
const MAX_COUNTED = 10_000;

export interface Fault extends Issue {
  /** A wrong type, a missing field or an unknown key, outside any union. */
  readonly structural: boolean;
  /** The part of the message that names a misspelling, which a validator's own message lacks. */
  readonly hint?: string | undefined;
}

export interface Findings {
  readonly faults: readonly Fault[];
  /** Too many to show to a validator, which builds an issue for each and can exhaust the heap on 1 MiB of `{}`. */
  readonly isFlood: boolean;
}

/** Explains why a value does not fit. Each kind of fault has its own cap, so that one cannot hide the other. */
export function findFaults(schema: CompiledSchema, value: JsonValue): Findings {
  const finder = new FaultFinder(schema);
  finder.visit(schema.root, value, [], false);
  return { faults: finder.faults, isFlood: finder.isFlood };
}

/** The first issue for each path, up to the cap. */
export function distinctIssues(issues: readonly Issue[]): Issue[] {
  const byPath = new Map<string, Issue>();
  for (const { path, message } of issues) {
    if (byPath.size < MAX_ISSUES && !byPath.has(path)) byPath.set(path, { path, message });
  }
  return [...byPath.values()];
}

class FaultFinder {
  readonly faults: Fault[] = [];
  #structural = 0;
  #other = 0;

  constructor(private readonly schema: CompiledSchema) {}

  get isFlood(): boolean {
    return this.#structural >= MAX_ISSUES || this.#other > MAX_COUNTED;
  }

  visit(rule: Rule, value: JsonValue, path: Path, inUnion: boolean): void {
    if (this.#structural >= MAX_ISSUES || (inUnion && this.#other > MAX_COUNTED)) return;
    const error = this.schema.errorOf(rule, value);
    if (!error) return;
    if (rule.type && !allowsType(rule, value)) return this.#wrongType([rule], value, path, !inUnion);
    if (rule.type && value === Infinity) return this.#wrongType([rule], value, path, !inUnion);

    const before = this.#structural + this.#other;
    if (Array.isArray(value)) this.#checkLength(rule, value.length, path);
    else if (isObject(value)) this.#checkRequired(rule, value, path, inUnion);
    this.#visitMembers(rule, value, path, inUnion);
    for (const part of this.schema.partsOf(rule)) this.visit(part, value, path, inUnion);
    for (const part of this.schema.conditionalsOf(rule, value)) this.visit(part, value, path, inUnion);
    if (rule.anyOf) this.#visitUnion(rule.anyOf, Infinity, value, path);
    if (rule.oneOf) this.#visitUnion(rule.oneOf, 1, value, path);
    if (this.#structural + this.#other > before) return;

    const { missingProperty, unevaluatedProperty, propertyName } = error.params as Record<string, string | undefined>;
    const key = missingProperty ?? unevaluatedProperty ?? propertyName ?? [];
    const structural = unevaluatedProperty !== undefined && !inUnion;
    this.#add([...path, ...pointerKeys(error.instancePath), key].flat(), structural, () => messageFor(error), [
      [rule],
      value,
    ]);
  }

  #add(path: Path, structural: boolean, message: () => string, misfit?: [readonly Rule[], JsonValue]): void {
    const rank = structural ? ++this.#structural : ++this.#other;
    if (rank > MAX_ISSUES) return;
    const hint = misfit && spellingHint(this.schema, ...misfit);
    this.faults.push({ path: formatPath(path), message: withHint(message(), hint), structural, hint });
  }

  #wrongType(rules: readonly Rule[], value: JsonValue, path: Path, structural: boolean): void {
    this.#add(path, structural, () => wrongType(expectedOf(this.schema, rules), value));
  }

  #checkLength({ minItems = 0, maxItems = Infinity, items, prefixItems = [] }: Rule, length: number, path: Path): void {
    const most = items === false ? Math.min(maxItems, prefixItems.length) : maxItems;
    if (length < minItems) this.#add(path, false, () => tooFewItems(minItems));
    if (length > most) this.#add(path, false, () => tooManyItems(most));
  }

  #checkRequired(rule: Rule, value: JsonObject, path: Path, inUnion: boolean): void {
    for (const key of rule.required ?? []) {
      if (Object.hasOwn(value, key)) continue;
      this.#add([...path, key], !inUnion, () => {
        const expected = expectedOf(this.schema, [fieldOf(rule, key) ?? {}]);
        return expected ? `is required; send ${expected}` : 'is required';
      });
    }
  }

  #visitMembers(rule: Rule, value: JsonValue, path: Path, inUnion: boolean): void {
    for (const [key, item] of entriesOf(value)) {
      if (this.#structural >= MAX_ISSUES) return;
      const members = this.schema.membersOf(rule, key);
      if (members) for (const member of members) this.visit(member, item, [...path, key], inUnion);
      else if (typeof key === 'string') {
        this.#add([...path, key], !inUnion, () => {
          const fields = Object.keys(rule.properties ?? {});
          const unsent = fields.filter((field) => !Object.hasOwn(value as JsonObject, field));
          return unknownKey(key, fields, unsent);
        });
      }
    }
  }

  #visitUnion(union: readonly Rule[], mostMatches: number, value: JsonValue, path: Path): void {
    const { schema } = this;
    const matches = union.filter((branch) => schema.fits(branch, value)).length;
    if (matches > mostMatches) return this.#add(path, false, () => 'fits more than one alternative; send exactly one');
    if (matches > 0) return;
    const isContainer = typeof value === 'object' && value !== null;
    if (this.#other >= (isContainer ? MAX_COUNTED : MAX_ISSUES)) return void this.#other++;

    const all = leafBranches(schema, union);
    const { branches, badTag } = narrowUnion(schema, all, value);
    if (badTag) {
      const { key, allowed } = badTag;
      const tags = all.flatMap((branch) => schema.flatten(branch).flatMap((part) => fieldOf(part, key) ?? []));
      return this.#add([...path, key], false, () => mustBeOneOf(allowed), [tags, (value as JsonObject)[key] ?? null]);
    }
    if (branches.length === 0) return this.#wrongType(all, value, path, false);
    if (branches.every((branch) => schema.flatten(branch).some((part) => part.enum))) {
      return this.#add(path, false, () => `must be ${expectedOf(schema, all)}`, [all, value]);
    }
    if (isContainer) return this.#visitClosest(branches, value, path);

    const reasons = new FaultFinder(schema);
    for (const branch of branches) reasons.visit(branch, value, path, true);
    const messages = new Set(
      reasons.faults.map(({ message, hint }) => (hint ? message.replace(`; ${hint}`, '') : message)),
    );
    if (messages.size > 0) this.#add(path, false, () => [...messages].slice(0, 4).join(', or '), [branches, value]);
  }

  #visitClosest(branches: readonly Rule[], value: JsonObject | JsonValue[], path: Path): void {
    const { schema } = this;
    if (Array.isArray(value)) {
      const [first = null] = value;
      const takesFirst = (rule: Rule): boolean => (schema.membersOf(rule, 0) || []).every((r) => allowsType(r, first));
      const closest = branches.find((branch) => schema.flatten(branch).every(takesFirst)) ?? branches[0];
      return this.visit(closest ?? {}, value, path, true);
    }
    const needs = branches.map((branch) => requiredOf(schema, branch));
    if (needs.length > 1 && needs.every((keys) => keys.length > 0 && !keys.some((key) => Object.hasOwn(value, key)))) {
      return this.#add(
        path,
        false,
        () =>
          `must have ${needs
            .slice(0, 8)
            .map((keys) => keys.join(' and '))
            .join(', or ')}`,
      );
    }
    this.visit(closestBranch(schema, branches, value) ?? {}, value, path, true);
  }
}
