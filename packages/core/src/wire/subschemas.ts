import { resolveLocalRef } from '../schema/object-root.js';
import { cloneJson, isObject } from '../json.js';

/** A schema that is being rewritten. */
export type Schema = Record<string, unknown>;

/** Keywords that hold a schema or a list of schemas. */
const SUBSCHEMAS = new Set([
  ...['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else', 'contentSchema'],
  ...['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'contains'],
  ...['additionalProperties', 'unevaluatedProperties', 'propertyNames'],
]);

/** Keywords that hold schemas by name. Those names are data: an argument may be called `x-request-id`. */
const NAMED_SUBSCHEMAS = new Set([
  ...['properties', 'patternProperties', 'dependentSchemas', 'dependencies'],
  ...['$defs', 'definitions'],
]);

/** A copy of a schema, with each schema directly inside it replaced. */
export function mapSubschemas(schema: Schema, replace: (inner: Schema) => Schema): Schema {
  const visit = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(visit) : isObject(value) ? replace(value) : value;
  return mapValues(schema, (value, keyword) => {
    if (SUBSCHEMAS.has(keyword)) return visit(value);
    return NAMED_SUBSCHEMAS.has(keyword) && isObject(value) ? mapValues(value, visit) : cloneJson(value);
  });
}

/** A copy of a schema, with every schema in it rewritten, innermost first. */
export function rewrite(schema: Schema, change: (copy: Schema) => Schema): Schema {
  return change(mapSubschemas(schema, (inner) => rewrite(inner, change)));
}

export function mapValues(source: Schema, change: (value: unknown, key: string) => unknown): Schema {
  return Object.fromEntries(Object.entries(source).map(([key, value]) => [key, change(value, key)]));
}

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
