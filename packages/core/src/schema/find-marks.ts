import { compilePattern } from '../arguments/create-ajv.js';
import { isObject, type JsonSchema } from '../json.js';
import { isDraft7, KEYWORDS, type Keyword } from './keywords.js';
import { createRefResolver } from './resolve-refs.js';
import { subschemasOf, type Schema } from './walk.js';

/** One place in a value, seen through every schema that may describe it. */
export interface MarkedPlace {
  readonly isMarked: boolean;
  /** A field by its name, or an item by its index. Undefined where no schema says anything. */
  member(key: string | number): MarkedPlace | undefined;
}

const describing =
  (what: Keyword['describes']) =>
  (keyword: string): boolean =>
    KEYWORDS.get(keyword)?.describes === what;

/**
 * Finds the parts of a value whose schema has `mark: true`. It validates nothing, so it errs towards marking: every
 * branch and condition counts, and so does a reference that cannot be followed.
 */
export function findMarks(root: JsonSchema, mark: string): MarkedPlace {
  const resolve = createRefResolver(root);
  const everySchema = [...reachable(root, (schema) => subschemasOf(schema))];
  const readsPrefixItems = !isDraft7(root);
  const compile = remembered(compilePattern);

  function targetsOf(schema: Schema): Schema[] {
    const { $ref, $dynamicRef, $recursiveRef } = schema;
    // Where a dynamic reference leads depends on the way to it, so each of its anchors counts.
    const isAnchor = ({ $dynamicAnchor, $recursiveAnchor }: Schema): boolean =>
      ($dynamicAnchor !== undefined && String($dynamicRef).endsWith(`#${String($dynamicAnchor)}`)) ||
      ($recursiveRef !== undefined && $recursiveAnchor === true);
    const refs = [$ref, $dynamicRef, $recursiveRef].filter((ref) => ref !== undefined);
    try {
      const anchors = ($dynamicRef ?? $recursiveRef) ? everySchema.filter(isAnchor) : [];
      return [...refs.map((ref) => resolve(schema, '$ref', ref)).filter(isObject), ...anchors];
    } catch {
      return [{ [mark]: true }];
    }
  }

  const sameValueAs = remembered((start: Schema) => [
    ...reachable(start, (schema) => [...targetsOf(schema), ...subschemasOf(schema, describing('value'))]),
  ]);

  // No path leads to a key, or into the JSON that a string holds, so a mark there marks the whole.
  const isMarked = remembered(
    (schema: Schema) =>
      schema[mark] === true ||
      subschemasOf(schema, describing('text'))
        .flatMap((text) => [...reachable(text, (inner) => [...targetsOf(inner), ...subschemasOf(inner)])])
        .some((inner) => inner[mark] === true),
  );

  function fieldSchemas(schema: Schema, name: string): unknown[] {
    const { properties, patternProperties, additionalProperties, unevaluatedProperties } = schema;
    const declared = isObject(properties) && Object.hasOwn(properties, name) ? [properties[name]] : [];
    for (const [pattern, inner] of Object.entries(patternProperties ?? {})) {
      if (compile(pattern).test(name)) declared.push(inner);
    }
    return declared.length > 0 ? declared : [additionalProperties, unevaluatedProperties];
  }

  function itemSchemas(schema: Schema, index: number): unknown[] {
    const { prefixItems, items, additionalItems, unevaluatedItems, contains } = schema;
    const declared = [prefixItems, items].filter(Array.isArray).flatMap((list) => list.slice(index, index + 1));
    if (declared.length === 0) return [items, additionalItems, unevaluatedItems, contains];
    return [...declared, contains, !readsPrefixItems && items];
  }

  function placeOf(given: readonly Schema[]): MarkedPlace {
    const schemas = [...new Set(given.flatMap(sameValueAs))];
    return {
      isMarked: schemas.some(isMarked),
      member(key) {
        const inner = schemas
          .flatMap((schema) => (typeof key === 'number' ? itemSchemas(schema, key) : fieldSchemas(schema, key)))
          .filter(isObject);
        return inner.length > 0 ? placeOf(inner) : undefined;
      },
    };
  }

  return placeOf([root]);
}

function reachable(start: Schema, next: (schema: Schema) => Schema[]): Set<Schema> {
  const found = new Set([start]);
  for (const schema of found) for (const inner of next(schema)) found.add(inner);
  return found;
}

function remembered<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key)!;
  };
}
