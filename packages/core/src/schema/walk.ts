import { cloneJson, isObject } from '../json.js';
import { holdsSchemas, KEYWORDS, mayHoldSchemas } from './keywords.js';

/** A schema that is being read or rewritten. */
export type Schema = Record<string, unknown>;

/** Which keywords a walk goes into. By default, all that may hold schemas. */
type Enters = (keyword: string) => boolean;

/** A copy of a schema, with each schema directly inside it replaced. `true` and `false` stay as they are. */
export function mapSubschemas(
  schema: Schema,
  replace: (inner: Schema) => unknown,
  enters: Enters = mayHoldSchemas,
): Schema {
  return mapValues(schema, (value, keyword) =>
    enters(keyword) ? mapKeyword(keyword, value, replace) : cloneJson(value),
  );
}

/** The schemas directly inside a schema. */
export function subschemasOf(schema: Schema, enters: Enters = mayHoldSchemas): Schema[] {
  const found: Schema[] = [];
  for (const [keyword, value] of Object.entries(schema)) {
    if (enters(keyword)) mapKeyword(keyword, value, (inner) => found.push(inner));
  }
  return found;
}

/** A copy of a schema, with every schema under a known keyword rewritten, innermost first. */
export function rewrite(schema: Schema, change: (copy: Schema) => Schema): Schema {
  return change(mapSubschemas(schema, (inner) => rewrite(inner, change), holdsSchemas));
}

function mapKeyword(keyword: string, value: unknown, replace: (inner: Schema) => unknown): unknown {
  // A list is taken wherever a schema is: draft 7 writes a tuple so.
  const visit = (part: unknown): unknown =>
    Array.isArray(part) ? part.map(visit) : isObject(part) ? replace(part) : part;
  return KEYWORDS.get(keyword)?.holds === 'named schemas' && isObject(value) ? mapValues(value, visit) : visit(value);
}

export function mapValues(source: Schema, change: (value: unknown, key: string) => unknown): Schema {
  return Object.fromEntries(Object.entries(source).map(([key, value]) => [key, change(value, key)]));
}
