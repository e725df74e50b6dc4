import { isObject } from '../json.js';
import { resolveLocalRef } from '../schema/object-root.js';
import type { Schema } from '../schema/walk.js';

export function filterKeys(source: Schema, keep: (key: string) => boolean): Schema {
  return Object.fromEntries(Object.entries(source).filter(([key]) => keep(key)));
}

export const listOf = (value: unknown): unknown[] =>
  Array.isArray(value) ? value : value === undefined ? [] : [value];

export const propertiesOf = (schema: Schema): Schema => (isObject(schema.properties) ? schema.properties : {});

/** The schemas that a value may match, through `$ref` and `anyOf`. */
export function alternativesOf(schema: unknown, root: Schema, seen = new Set<unknown>()): Schema[] {
  if (!isObject(schema) || seen.has(schema)) return [];
  seen.add(schema);
  if (schema.$ref === undefined && schema.anyOf === undefined) return [schema];
  const inner = [resolveLocalRef(root, schema.$ref), ...listOf(schema.anyOf)];
  return inner.flatMap((branch) => alternativesOf(branch, root, seen));
}
