import { isObject } from '../json.js';
import { resolveLocalRef } from '../schema/object-root.js';
import { rewrite, type Schema } from '../schema/walk.js';
import { listOf, propertiesOf } from './schema-parts.js';
import type { Budget, Measure } from './targets.js';

export type Size = Record<Measure, number>;

/** The size of a wire schema, in each unit that a provider limits. */
export function measureSchema(root: Schema): Size {
  const size = { tools: 1, properties: 0, 'enum values': 0, characters: 0 };
  rewrite(root, (schema) => {
    const names = Object.keys(propertiesOf(schema));
    const values = listOf(schema.enum);
    size.properties += names.length;
    size['enum values'] += values.length;
    size.characters += [...names, ...values, ...Object.keys(schema.$defs ?? {})].join('').length;
    return schema;
  });
  const total = (own: (schema: Schema) => number): number =>
    fold(root, (schema, inner) => inner.reduce((sum, count) => sum + count, own(schema)));
  const isUnion = (schema: unknown): boolean => isObject(schema) && ('anyOf' in schema || Array.isArray(schema.type));
  return {
    ...size,
    levels: fold(root, (schema, inner) => Math.max(0, ...inner) + (schema.properties || schema.items ? 1 : 0)),
    'optional parameters': total((schema) => Object.keys(propertiesOf(schema)).length - listOf(schema.required).length),
    'union parameters': total((schema) => Object.values(propertiesOf(schema)).filter(isUnion).length),
  };
}

/** The first limit that a size is over, as in "10 levels". */
export function exceeded(budget: Budget, size: (measure: Measure) => number): string | undefined {
  const over = Object.entries(budget).find(([measure, most]) => size(measure as Measure) > most);
  return over && `${over[1]} ${over[0]}`;
}

/** Works outwards from the leaves. A definition counts at each use, and a recursive use counts for nothing. */
function fold(root: Schema, combine: (schema: Schema, inner: number[]) => number): number {
  const results = new Map<Schema, number>();
  function visit(schema: Schema): number {
    if (results.has(schema)) return results.get(schema)!;
    results.set(schema, 0);
    const { $ref, items, prefixItems, additionalProperties, anyOf, oneOf, allOf } = schema;
    const inner = [resolveLocalRef(root, $ref), items, prefixItems, additionalProperties, anyOf, oneOf, allOf].flat();
    const result = combine(schema, [...inner, ...Object.values(propertiesOf(schema))].filter(isObject).map(visit));
    results.set(schema, result);
    return result;
  }
  return visit(root);
}
