import { canonicalJson, isObject } from '../json.js';
import { resolveLocalRef } from '../schema/object-root.js';
import { mapValues, type Schema } from '../schema/walk.js';
import { say, sayRules } from './say-rules.js';
import { filterKeys, listOf, propertiesOf } from './schema-parts.js';

const COMBINATORS = ['$ref', 'allOf', 'anyOf', 'oneOf'];
const MERGED = new Set(['type', 'properties', 'required', 'additionalProperties', 'description', 'title', '$defs']);

export const isCombined = (schema: Schema): boolean => COMBINATORS.some((keyword) => keyword in schema);

/**
 * Writes an object that is made of references, intersections and unions as one list of properties. The result
 * accepts all that the original does, and its description says what a union asked for.
 */
export function mergeObject(schema: Schema, root: Schema, outer: readonly Schema[] = []): Schema {
  if (!isCombined(schema)) return schema;
  if (outer.includes(schema)) return {};
  const merge = (parts: unknown[]): Schema[] =>
    parts
      .filter((part) => part !== false)
      .map((part) => (isObject(part) ? mergeObject(part, root, [...outer, schema]) : {}));

  let merged = filterKeys(schema, (keyword) => !COMBINATORS.includes(keyword));
  for (const part of merge([...listOf(resolveLocalRef(root, schema.$ref)), ...listOf(schema.allOf)])) {
    merged = intersect(merged, part);
  }
  for (const keyword of ['anyOf', 'oneOf']) {
    const branches = merge(listOf(schema[keyword]));
    if (branches.length === 0) continue;
    const union = unite(branches, merged);
    merged = sayRules(intersect(merged, union), { [keyword]: branches.map((branch) => outline(branch, union)) });
  }
  return merged;
}

function intersect(first: Schema, second: Schema): Schema {
  const merged = { ...filterKeys(second, (keyword) => keyword !== '$defs'), ...first };
  if (first.properties || second.properties) {
    merged.properties = combine([first, second], (variants) =>
      variants.length > 1 ? { allOf: variants } : variants[0],
    );
  }
  if (first.required && second.required) {
    merged.required = [...new Set([...listOf(first.required), ...listOf(second.required)])];
  }
  const differs = (keyword: string): boolean => canonicalJson(merged[keyword]) !== canonicalJson(second[keyword]);
  const described = second.description && differs('description') ? say(merged, String(second.description)) : merged;
  return sayRules(
    described,
    filterKeys(second, (keyword) => !MERGED.has(keyword) && differs(keyword)),
  );
}

function unite(branches: readonly Schema[], base: Schema): Schema {
  const declared = propertiesOf(base);
  // What the object itself declares holds for every branch, which can only narrow it.
  const properties = filterKeys(
    combine(branches, (variants) => (variants.length > 1 ? { anyOf: variants } : variants[0])),
    (name) => !Object.hasOwn(declared, name),
  );
  const required = listOf(branches[0]?.required).filter((name) =>
    branches.every((branch) => listOf(branch.required).includes(name)),
  );
  const isClosed = branches.every((branch) => branch.additionalProperties === false && !branch.patternProperties);
  const known = new Set<unknown>([...Object.keys(declared), ...Object.keys(properties)]);
  const takesOtherKeys = (branch: Schema): boolean =>
    Boolean(branch.additionalProperties || branch.patternProperties) ||
    listOf(branch.required).some((name) => !known.has(name)) ||
    (!base.properties && !branch.properties && branch.type !== 'null' && branch.additionalProperties !== false);
  const hasMap = branches.some(takesOtherKeys);
  return {
    properties,
    ...(required.length > 0 && { required }),
    ...((isClosed || hasMap) && { additionalProperties: hasMap }),
  };
}

function combine(parts: readonly Schema[], join: (variants: unknown[]) => unknown): Schema {
  const variants = new Map<string, Map<string, unknown>>();
  for (const [name, schema] of parts.flatMap((part) => Object.entries(propertiesOf(part)))) {
    variants.set(name, (variants.get(name) ?? new Map<string, unknown>()).set(canonicalJson(schema), schema));
  }
  return Object.fromEntries([...variants].map(([name, distinct]) => [name, join([...distinct.values()])]));
}

/** A branch without what the merged properties already say. */
function outline(branch: Schema, union: Schema): Schema {
  const short = filterKeys(branch, (keyword) => keyword !== 'type' && keyword !== '$defs');
  if (!branch.properties) return short;
  const isSaid = (schema: unknown, name: string): boolean =>
    canonicalJson(schema) === canonicalJson(propertiesOf(union)[name]);
  return {
    ...short,
    properties: mapValues(propertiesOf(branch), (schema, name) => (isSaid(schema, name) ? {} : schema)),
  };
}
