import { isObject } from '../json.js';
import { resolveLocalRef } from '../schema/object-root.js';
import { mapValues, type Schema } from '../schema/walk.js';
import { isCombined, mergeObject } from './merge-object.js';
import { say, sayRules } from './say-rules.js';
import { alternativesOf, filterKeys, listOf, propertiesOf } from './schema-parts.js';
import type { StrictRules } from './targets.js';

export interface StrictSchema {
  readonly schema: Schema;
  /** The property schemas in it whose `null` means "left out". */
  readonly optional: ReadonlySet<unknown>;
}

class Inexpressible extends Error {}

/** Keywords that the conversion writes itself, and those that ask nothing of a value. */
const HANDLED = new Set([
  ...['type', 'enum', 'const', '$ref', 'anyOf', 'oneOf', 'items', 'properties', 'required', 'additionalProperties'],
  ...['description', 'title', '$defs', '$comment', 'readOnly', 'writeOnly', 'discriminator'],
]);
const SHAPES = ['type', 'enum', 'const', 'properties', 'required', 'additionalProperties', 'items', 'prefixItems'];
const MAX_DEPTH = 64;

const typeOf = (value: unknown): string => (value === null ? 'null' : typeof value);

/** A schema in a provider's strict subset, or the reason why there is none that can say the same. */
export function strictSchema(root: Schema, rules: StrictRules): StrictSchema | string {
  const definitions = new Map<string, Schema | undefined>();
  const optionals: { property: Schema; inner: Schema; path: string; hasNullDefault: boolean }[] = [];
  let depth = 0;

  function refuse(path: string, cause: string): never {
    throw new Inexpressible(`${path || 'the input'} ${cause}`);
  }

  function convert(given: unknown, path: string): Schema {
    if (!isObject(given)) refuse(path, given === false ? 'allows no value' : 'takes any value');
    if (++depth > MAX_DEPTH) refuse(path.split('.')[0]!, 'is nested too deeply');
    const schema = simplify(given, path);
    const isShaped = !isCombined(schema);
    const stays = (keyword: string): boolean => isShaped && rules.keeps.get(keyword)?.(schema[keyword]) === true;
    const converted = {
      ...(isShaped ? shape(schema, path) : choice(schema, path)),
      ...filterKeys(schema, (keyword) => keyword === 'description' || keyword === 'title' || stays(keyword)),
    };
    const said = sayRules(
      schema.oneOf ? say(converted, 'Must match exactly one alternative.') : converted,
      filterKeys(schema, (keyword) => !HANDLED.has(keyword) && !stays(keyword)),
    );
    depth--;
    // OpenAI allows nothing beside a reference.
    const { $ref, ...beside } = said;
    return $ref !== undefined && Object.keys(beside).length > 0 ? { anyOf: [{ $ref }], ...beside } : said;
  }

  /** Leaves a schema that is a reference, a union or a shape, and never two of them. */
  function simplify(schema: Schema, path: string): Schema {
    if (!isCombined(schema)) return schema;
    const { allOf, ...rest } = schema;
    const ways = ['$ref', 'allOf', 'anyOf', 'oneOf'].filter((keyword) => keyword in schema);
    const shapes = SHAPES.filter((keyword) => keyword in schema);
    if (ways.length === 1 && shapes.length === 0) {
      const [only, ...more] = listOf(allOf);
      if (only === undefined) return schema;
      if (more.length === 0 && isObject(only)) return simplify({ ...only, ...rest }, path);
    }
    const union = schema.anyOf ?? schema.oneOf;
    if (ways.length === 1 && union && shapes.join() === 'type') {
      const { type, ...untyped } = schema;
      return {
        ...untyped,
        [ways[0]!]: listOf(union).map((branch) => (isObject(branch) ? { type, ...branch } : branch)),
      };
    }
    if (union && !typesOf(schema).includes('object')) refuse(path, 'has a union beside other rules');
    return mergeObject(schema, root);
  }

  function choice(schema: Schema, path: string): Schema {
    if (typeof schema.$ref === 'string') return reference(schema.$ref, path);
    const branches = listOf(schema.anyOf ?? schema.oneOf).filter((branch) => branch !== false);
    if (branches.length === 0) refuse(path, 'allows no value');
    return { anyOf: branches.map((branch) => convert(branch, path)) };
  }

  function reference($ref: string, path: string): Schema {
    const isOpen = $ref === '#' || (definitions.has($ref) && !definitions.get($ref));
    if (isOpen && !rules.recursion) refuse(path, 'is recursive');
    if (!isOpen && !definitions.has($ref)) {
      definitions.set($ref, undefined);
      definitions.set($ref, convert(resolveLocalRef(root, $ref), path));
    }
    return { $ref };
  }

  function shape(schema: Schema, path: string): Schema {
    const types = typesOf(schema);
    if (types.length === 0) refuse(path, 'takes any value');
    const values = 'const' in schema ? [schema.const] : listOf(schema.enum);
    if (values.some((value) => typeOf(value) === 'object')) refuse(path, 'lists objects or arrays as its values');
    return {
      type: types.length === 1 ? types[0] : types,
      ...(values.length > 0 && { enum: values }),
      ...(types.includes('object') && members(schema, path)),
      ...(types.includes('array') && { items: convert(itemsOf(schema), `${path}[]`) }),
    };
  }

  function members(schema: Schema, path: string): Schema {
    const declared = filterKeys(propertiesOf(schema), (name) => propertiesOf(schema)[name] !== false);
    const required = listOf(schema.required) as string[];
    const others = schema.additionalProperties ?? schema.unevaluatedProperties;
    // An empty list of properties is how a tool says that it takes no arguments.
    const isBlank = Object.keys(declared).length === 0 && !(schema === root && schema.properties);
    if (others || schema.patternProperties || (others === undefined && isBlank)) refuse(path, 'takes keys of any name');
    const undeclared = [...required, ...conditionalNames(schema)].find(
      (name) => !Object.hasOwn(propertiesOf(schema), name),
    );
    if (undeclared !== undefined) refuse(path, `has a rule about "${undeclared}", which is not among its properties`);

    const properties = mapValues(declared, (given, name) => {
      const place = path === '' ? name : `${path}.${name}`;
      const inner = convert(given, place);
      if (!rules.nullForOptional || required.includes(name)) return inner;
      const { description, ...bare } = inner;
      const branches = Object.keys(bare).join() === 'anyOf' ? listOf(bare.anyOf) : [bare];
      if ((given as Schema).default === null && branches.some(isNull)) return inner;
      const property = { anyOf: [...branches, { type: 'null' }], ...(description !== undefined && { description }) };
      optionals.push({ property, inner, path: place, hasNullDefault: (given as Schema).default === null });
      return property;
    });
    const names = Object.keys(properties).filter((name) => rules.nullForOptional || required.includes(name));
    return { properties, required: names, additionalProperties: false };
  }

  try {
    const schema = convert(root, '');
    const named = [...definitions].map(([ref, definition]) => [ref.slice('#/$defs/'.length), definition]);
    if (named.length > 0) schema.$defs = Object.fromEntries(named);
    // A forced null could clear a field that the model meant to leave alone.
    const ambiguous = optionals.find((item) => !item.hasNullDefault && alternativesOf(item.inner, schema).some(isNull));
    if (ambiguous) refuse(ambiguous.path, 'may be null or left out, and strict mode cannot tell the two apart');
    return { schema, optional: new Set(optionals.map(({ property }) => property)) };
  } catch (error) {
    if (error instanceof Inexpressible) return error.message;
    throw error;
  }
}

export function isNull(schema: unknown): boolean {
  if (!isObject(schema) || !listOf(schema.type).includes('null')) return false;
  return schema.enum === undefined || listOf(schema.enum).includes(null);
}

function typesOf(schema: Schema): unknown[] {
  if (schema.type !== undefined) return listOf(schema.type);
  if ('const' in schema || schema.enum)
    return [...new Set(('const' in schema ? [schema.const] : listOf(schema.enum)).map(typeOf))];
  if (schema.properties) return ['object'];
  return schema.items || schema.prefixItems ? ['array'] : [];
}

/** A tuple becomes a list of any of its members. Their order is said in the description. */
function itemsOf({ items, prefixItems, maxItems }: Schema): unknown {
  if (!Array.isArray(prefixItems)) return items;
  const isFull = typeof maxItems === 'number' && maxItems <= prefixItems.length;
  return { anyOf: isFull ? prefixItems : [...prefixItems, items ?? true] };
}

/** Properties that only a condition names, and that closing the object would make impossible to send. */
function conditionalNames(schema: Schema): string[] {
  const dependent = [schema.dependentRequired, schema.dependentSchemas].filter(isObject).flatMap(Object.values);
  return [schema.if, schema.then, schema.else, ...dependent].flatMap((rule): string[] => {
    if (!isObject(rule)) return Array.isArray(rule) ? rule : [];
    const branches = [rule.allOf, rule.anyOf, rule.oneOf].flatMap(listOf).flatMap((then) => conditionalNames({ then }));
    return [
      ...Object.keys(propertiesOf(rule)),
      ...(listOf(rule.required) as string[]),
      ...conditionalNames(rule),
      ...branches,
    ];
  });
}
