import { cloneJson, isObject, type JsonSchema } from '../json.js';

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

/** A copy of a schema without `$schema` and `x-*` keywords, which some providers refuse. */
export function wireSchema(schema: JsonSchema): JsonSchema {
  return strip(schema) as JsonSchema;
}

function strip(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(strip);
  if (!isObject(schema)) return schema;
  const kept = Object.entries(schema).filter(([keyword]) => keyword !== '$schema' && !keyword.startsWith('x-'));
  return Object.fromEntries(kept.map(([keyword, value]) => [keyword, stripWithin(keyword, value)]));
}

function stripWithin(keyword: string, value: unknown): unknown {
  if (SUBSCHEMAS.has(keyword)) return strip(value);
  if (!NAMED_SUBSCHEMAS.has(keyword) || !isObject(value)) return cloneJson(value);
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, strip(member)]));
}
