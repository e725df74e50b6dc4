import { isObject, type JsonSchema } from '../json.js';
import { holdsSchemas } from '../schema/keywords.js';
import { createRefResolver } from '../schema/resolve-refs.js';
import { mapSubschemas, type Schema } from '../schema/walk.js';
import { filterKeys, listOf } from './schema-parts.js';

const LEFT_OUT = new Set(['$schema', '$id', '$anchor', '$dynamicAnchor', '$dynamicRef', '$defs', 'definitions']);

/**
 * A copy of a schema in draft 2020-12, without `$schema` and `x-*` keywords, which some providers refuse.
 * Every reference becomes `#` or `#/$defs/Name`, so that later steps can move schemas without breaking one.
 */
export function wireSchema(root: JsonSchema): JsonSchema {
  const resolve = createRefResolver(root);
  const declared = [root.definitions, root.$defs].filter(isObject).flatMap((group) => Object.entries(group));
  const names = new Map<unknown, string>();
  const definitions = new Map<string, unknown>();

  function refer(target: unknown, hint: string): string {
    if (target === root) return '#';
    if (!names.has(target)) {
      const stem = (declared.find(([, schema]) => schema === target)?.[0] ?? hint).replace(/[^\w.-]/g, '_') || 'def';
      let name = stem;
      for (let count = 2; definitions.has(name); count++) name = `${stem}${count}`;
      names.set(target, name);
      // Taken before it is filled, because the target may refer to others of the same name.
      definitions.set(name, true);
      definitions.set(name, isObject(target) ? convert(target) : target);
    }
    return `#/$defs/${names.get(target)}`;
  }

  function convert(schema: Schema): Schema {
    const kept = filterKeys(schema, (keyword) => !LEFT_OUT.has(keyword) && !keyword.startsWith('x-'));
    const copy = mapSubschemas(kept, convert, holdsSchemas);
    for (const keyword of ['$dynamicRef', '$ref'] as const) {
      const ref = schema[keyword];
      if (typeof ref === 'string') copy.$ref = refer(resolve(schema, keyword, ref), ref.split(/[/#]/).at(-1)!);
    }
    return upgrade(copy);
  }

  const converted = convert(root);
  return definitions.size > 0 ? { ...converted, $defs: Object.fromEntries(definitions) } : converted;
}

/** Respells draft 7's tuples and dependencies, draft 4's bounds and OpenAPI's `nullable`. */
function upgrade({ additionalItems, dependencies, nullable, ...schema }: Schema): Schema {
  if (Array.isArray(schema.items)) {
    schema.prefixItems = schema.items;
    if (additionalItems === undefined) delete schema.items;
    else schema.items = additionalItems;
  }
  for (const [name, rule] of Object.entries(isObject(dependencies) ? dependencies : {})) {
    const keyword = Array.isArray(rule) ? 'dependentRequired' : 'dependentSchemas';
    schema[keyword] = { ...(schema[keyword] as Schema | undefined), [name]: rule };
  }
  for (const [exclusive, bound] of Object.entries({ exclusiveMinimum: 'minimum', exclusiveMaximum: 'maximum' })) {
    if (schema[exclusive] === true && bound in schema) {
      schema[exclusive] = schema[bound];
      delete schema[bound];
    } else if (typeof schema[exclusive] === 'boolean') delete schema[exclusive];
  }
  if (nullable === true && schema.type !== undefined) schema.type = [...new Set([...listOf(schema.type), 'null'])];
  return schema;
}
