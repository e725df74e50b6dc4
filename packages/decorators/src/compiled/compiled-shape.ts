import type { JsonSchema } from '@countersign/core';
import { isObject } from '@countersign/core/internal';
import { requestPropertiesOf } from '../model/api-property.js';
import { alternativesOf } from '../model/inner-shapes.js';
import { membersOf } from '../model/members.js';
import type { Definition, ScalarType, Shape } from '../model/types.js';
import type { CompiledType, TypeSchema } from './format.js';
import { jsonTypeOf, jsonTypesOf, nameOfRef } from './kinds.js';

const ANY: Shape = { kind: 'any' };
/** What a shape itself says. Any other keyword is kept beside it. */
const STRUCTURE = /^(type|anyOf|items|prefixItems|properties|required|additionalProperties|\$ref|\$defs|x-class|x-as)$/;

/**
 * A written type as a shape. Nothing if it holds a class that cannot be found, or whose fields are all closed: the
 * compiler lists those fields, but only a decorator may make one an argument.
 */
export function compiledShapeOf(compiled: CompiledType | undefined): Shape | undefined {
  if (!compiled?.schema) return undefined;
  const { schema: root, classOf } = compiled;
  const definitions = new Map<string, Definition>();
  let isUsable = true;

  function read(schema: TypeSchema): Shape {
    const types = schema.anyOf ? [] : jsonTypesOf(schema);
    if (types.length > 1) return readAlternatives(schema, types);
    const isKept = (keyword: string): boolean => !STRUCTURE.test(keyword) && !(schema['x-as'] && keyword === 'format');
    const kept = Object.entries(schema).filter(([keyword]) => isKept(keyword));
    if (types[0] === 'integer') kept.push(['type', 'integer']);
    const shape = readStructure(schema, types[0]);
    return kept.length > 0 ? { ...shape, keywords: Object.fromEntries(kept) as JsonSchema } : shape;
  }

  function readAlternatives({ description, ...schema }: TypeSchema, types: readonly string[]): Shape {
    const options = types.map((type) => {
      const values = schema.enum?.filter((value) => jsonTypeOf(value) === type);
      return type === 'null' ? read({ type }) : read({ ...schema, type, ...(values && { enum: values }) });
    });
    return { kind: 'choice', options, ...(typeof description === 'string' && { keywords: { description } }) };
  }

  function readStructure(schema: TypeSchema, type: string | undefined): Shape {
    const { $ref, anyOf, items, prefixItems, 'x-class': key, 'x-as': instance } = schema;
    if ($ref !== undefined) return { kind: 'named', definition: define(nameOfRef($ref)) };
    if (anyOf) return { kind: 'choice', options: anyOf.map(read) };
    if (key !== undefined) return readClass(key);
    if (instance === 'Date') return { kind: 'date' };
    if (type === undefined) return ANY;
    if (type === 'null') return { kind: 'null' };
    if (type === 'object') return readObject(schema);
    if (type !== 'array') return { kind: 'scalar', types: [type === 'integer' ? 'number' : (type as ScalarType)] };
    if (prefixItems) return { kind: 'tuple', elements: prefixItems.map(read), rest: items && read(items) };
    return { kind: instance === 'Set' ? 'set' : 'array', item: read(items ?? {}) };
  }

  function readObject({ properties = {}, required = [], additionalProperties: others, ...schema }: TypeSchema): Shape {
    const rest = others === false ? undefined : read(isObject(others) ? others : {});
    if (schema['x-as'] === 'Map') return { kind: 'map', item: rest ?? ANY };
    const members = Object.entries(properties).map(([name, member]) => ({
      name,
      shape: read(member),
      required: required.includes(name),
    }));
    return members.length === 0 && rest?.kind === 'any' ? { kind: 'object' } : { kind: 'record', members, rest };
  }

  function readClass(key: string): Shape {
    const type = classOf(key);
    if (type && (membersOf(type).length > 0 || requestPropertiesOf(type).length > 0)) return { kind: 'dto', type };
    isUsable = false;
    return ANY;
  }

  function define(name: string): Definition {
    const known = definitions.get(name);
    if (known) return known;
    // Listed before it is read, so that a member of its own finds it.
    const definition = { name, shape: ANY };
    definitions.set(name, definition);
    definition.shape = read(root.$defs![name]!);
    return definition;
  }

  const shape = read(root);
  return isUsable ? shape : undefined;
}

/** True for a type of strings, numbers, booleans or dates, or of one list of them. */
export function fitsInUrl(compiled: CompiledType): boolean {
  const shape = compiledShapeOf(compiled);
  const values = (shape ? alternativesOf(shape) : []).flatMap((one) =>
    one.kind === 'array' ? alternativesOf(one.item) : one,
  );
  return values.every(({ kind }) => kind === 'scalar' || kind === 'date');
}
