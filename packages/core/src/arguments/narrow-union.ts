import { isObject, type JsonObject, type JsonValue } from '../json.js';
import { allowsType, fieldOf, type CompiledSchema } from './compiled-schema.js';
import type { Rule } from './extract-rules.js';

export interface Narrowed {
  /** The branches that the value may have been meant for. */
  readonly branches: readonly Rule[];
  /** The field that tells the branches apart, when it is missing or names none of them. */
  readonly badTag?: { readonly key: string; readonly allowed: readonly JsonValue[] };
}

/** A union's branches, with those of a branch that is itself only a union. */
export function leafBranches(schema: CompiledSchema, branches: readonly Rule[]): Rule[] {
  const leaves = branches.flatMap((branch) => {
    const parts = schema.flatten(branch);
    const inner = parts.flatMap(({ anyOf, oneOf }) => anyOf ?? oneOf ?? []);
    const onlyUnion = inner.length > 0 && parts.every((part) => !part.properties && !part.type);
    return onlyUnion ? leafBranches(schema, inner) : [branch];
  });
  return [...new Set(leaves)];
}

/** Narrows by the value's type, then by tag fields. It looks one level down only, so that unions add no depth. */
export function narrowUnion(schema: CompiledSchema, all: readonly Rule[], value: JsonValue): Narrowed {
  let branches = all.filter((branch) => schema.flatten(branch).every((part) => allowsType(part, value)));
  if (!isObject(value) || branches.length < 2) return { branches };
  const keys = schema.flatten(branches[0] as Rule).flatMap((part) => Object.keys(part.properties ?? {}));
  for (const key of keys) {
    if (branches.length < 2) break;
    if (!branches.every((branch) => tagOf(schema, branch, key))) continue;
    const tags = branches.map((branch) => tagOf(schema, branch, key) ?? []);
    const isSent = Object.hasOwn(value, key);
    if (!isSent && !branches.every((branch) => requiredOf(schema, branch).includes(key))) continue;
    const named = branches.filter((_, i) => isSent && tags[i]?.includes(value[key] as JsonValue));
    if (named.length === 0) return { branches, badTag: { key, allowed: [...new Set(tags.flat())] } };
    branches = named;
  }
  return { branches };
}

/** The branch that knows the most of an object's keys and lacks the fewest. */
export function closestBranch(schema: CompiledSchema, branches: readonly Rule[], value: JsonObject): Rule | undefined {
  const scores = branches.map((branch) => {
    const fields = schema.flatten(branch).flatMap((part) => Object.keys(part.properties ?? {}));
    const known = fields.filter((key) => Object.hasOwn(value, key));
    const missing = requiredOf(schema, branch).filter((key) => !Object.hasOwn(value, key));
    return 2 * known.length - missing.length;
  });
  return branches[scores.indexOf(Math.max(...scores))];
}

export function requiredOf(schema: CompiledSchema, rule: Rule): string[] {
  return schema.flatten(rule).flatMap((part) => part.required ?? []);
}

function tagOf(schema: CompiledSchema, branch: Rule, key: string): readonly JsonValue[] | undefined {
  const fields = schema.flatten(branch).flatMap((part) => fieldOf(part, key) ?? []);
  return fields.flatMap((field) => schema.flatten(field)).find((part) => part.enum)?.enum;
}
