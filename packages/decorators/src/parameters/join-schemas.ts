// The input of a method with several parameters is one flat object. This file makes its schema.
import type { JsonObject, JsonSchema } from '@countersign/core';
import { canonicalJson, fieldNamesOf, isObject, rewrite, type ResolvedSchema } from '@countersign/core/internal';
import { membersOf } from '../model/members.js';

/** The arguments that one parameter takes. */
export interface InputPart {
  /** For errors, such as `the path` or `UpdateOrderDto`. */
  readonly label: string;
  /** Of an object. */
  readonly schema: ResolvedSchema;
  /** Nothing says what type its field has, so the type is that of any other part with the same field. */
  readonly isUntyped?: boolean;
}

type Schema = Record<string, unknown>;

/** These describe the object as a whole, and would mean something else beside the fields of another. */
const ROOT_RULES = [
  '$ref',
  'allOf',
  'anyOf',
  'oneOf',
  'if',
  'not',
  'patternProperties',
  'minProperties',
  'maxProperties',
];

export const canJoin = (json: JsonSchema): boolean => !ROOT_RULES.some((keyword) => keyword in json);

const isOpen = ({ schema }: InputPart): boolean => schema.json.additionalProperties !== false;

/** The arguments that belong to a part: its own fields and, if it allows others, those that no part names. */
export function argumentsOf(part: InputPart, parts: readonly InputPart[], args: JsonObject): JsonObject {
  const own = fieldNamesOf(part.schema.json);
  const isUnclaimed = (name: string): boolean => !parts.some(({ schema }) => fieldNamesOf(schema.json).includes(name));
  const takesRest = isOpen(part) || parts.length === 1;
  return Object.fromEntries(
    Object.entries(args).filter(([name]) => own.includes(name) || (takesRest && isUnclaimed(name))),
  );
}

/** Where a part's validated value holds an argument. */
export function propertyOf({ schema }: InputPart, name: string): string {
  const dto = schema.constraints?.dto;
  return (dto && membersOf(dto).find((member) => member.name === name)?.property) ?? name;
}

/** One object with the fields of all the parts. Throws if two of them disagree about a field. */
export function joinSchemas(place: string, parts: readonly InputPart[]): JsonSchema {
  if (parts.length === 1) return parts[0]!.schema.json;
  const defs = new Map<string, Schema>();
  const fields = new Map<string, { schema: Schema; part: InputPart }>();
  const required = new Set<string>();
  for (const part of parts) {
    if (!canJoin(part.schema.json)) {
      throw new TypeError(
        `${place}: the schema of ${part.label} is more than a list of fields, so other arguments cannot stand beside them. ` +
          'Describe it as one object with "properties".',
      );
    }
    const { properties = {}, required: names = [] } = withDefsIn(defs, part.schema.json);
    for (const name of names) required.add(name);
    for (const [name, schema] of Object.entries(properties) as [string, Schema][]) {
      const other = fields.get(name);
      fields.set(name, other ? shared(place, name, other, { schema, part }) : { schema, part });
    }
  }
  requireOwnProperties(place, parts);
  const properties = Array.from(fields, ([name, { schema }]) => {
    const { default: _, ...withoutDefault } = schema;
    return [name, required.has(name) ? withoutDefault : schema];
  });
  const open = parts.find(isOpen);
  return {
    type: 'object',
    properties: Object.fromEntries(properties) as JsonSchema['properties'],
    required: [...required],
    additionalProperties: open ? (open.schema.json.additionalProperties ?? true) : false,
    ...(defs.size > 0 && { $defs: Object.fromEntries(defs) }),
  } as JsonSchema;
}

/** Moves what a schema refers to into `defs`, under names that are free there, and gives it with the new references. */
function withDefsIn(defs: Map<string, Schema>, { $defs = {}, ...root }: JsonSchema): JsonSchema {
  const own = Object.entries($defs as Record<string, Schema>);
  const reserve = (base: string): string => {
    let name = base;
    for (let n = 2; defs.has(name); n++) name = `${base}_${n}`;
    defs.set(name, {});
    return name;
  };
  const names = new Map(own.map(([name]) => [name, reserve(name)]));
  let rootName: string | undefined;
  const move = (schema: Schema): Schema =>
    rewrite(schema, (copy) => {
      if (typeof copy.$ref !== 'string' || !copy.$ref.startsWith('#')) return copy;
      const [, name = '', rest = ''] = /^#\/\$defs\/([^/]+)(.*)$/.exec(copy.$ref) ?? [];
      const target = names.has(name) ? names.get(name)! + rest : (rootName ??= reserve('Root')) + copy.$ref.slice(1);
      return { ...copy, $ref: `#/$defs/${target}` };
    });
  for (const [name, schema] of own) defs.set(names.get(name)!, move(schema));
  const { $schema: _, ...moved } = move(root);
  if (rootName) defs.set(rootName, moved);
  return moved as JsonSchema;
}

interface Field {
  readonly schema: Schema;
  readonly part: InputPart;
}

/** One field feeds both parameters, so that a guard and a handler cannot be given different ids. */
function shared(place: string, name: string, first: Field, second: Field): Field {
  const isSensitive = [first, second].some(({ schema }) => schema['x-sensitive']);
  const words = { ...(isSensitive && { 'x-sensitive': true }) };
  const [typed, other] = first.part.isUntyped ? [second, first] : [first, second];
  if (other.part.isUntyped) {
    const description = typed.schema.description ?? other.schema.description;
    return { part: typed.part, schema: { ...typed.schema, ...words, description } };
  }
  const [a, b] = [first.schema, second.schema];
  if (!agree(a, b)) {
    throw new TypeError(
      `${place}: "${name}" is ${typeName(a)} in ${first.part.label}, and ${typeName(b)} in ${second.part.label}. ` +
        'One argument feeds both, so give them one type: add a pipe such as ParseIntPipe, or @ToolParam({ type }).',
    );
  }
  const isInteger = [a, b].some((schema) => typesOf(schema).includes('integer'));
  const types = typesOf(a).length > 0 && typesOf(b).length > 0 ? typesOf(a).filter((type) => allows(b, type)) : [];
  const type = types.map((one) => (isInteger && one === 'number' ? 'integer' : one));
  const schema = { ...b, ...a, ...words, ...(type.length > 0 && { type: type.length === 1 ? type[0] : type }) };
  return { part: first.part, schema };
}

const typesOf = ({ type }: Schema): string[] => [type ?? []].flat() as string[];
const family = (type: string): string => (type === 'integer' ? 'number' : type);
const allows = (schema: Schema, type: string): boolean => typesOf(schema).map(family).includes(family(type));
const typeName = (schema: Schema): string => `of type ${typesOf(schema).join(' or ') || 'object'}`;
export const isAnything = (schema: Schema): boolean =>
  !['type', 'enum', 'const', '$ref', 'anyOf', 'oneOf'].some((key) => key in schema);

function agree(a: Schema, b: Schema): boolean {
  if (isAnything(a) || isAnything(b)) return true;
  const common = typesOf(a).filter((type) => type !== 'null' && allows(b, type));
  if (common.includes('array')) return !isObject(a.items) || !isObject(b.items) || agree(a.items, b.items);
  if (common.includes('object')) return canonicalJson(a.properties) === canonicalJson(b.properties);
  return common.length > 0;
}

/** A policy reads the flat input by property. Two arguments in one property would hide one from the approver. */
function requireOwnProperties(place: string, parts: readonly InputPart[]): void {
  const nameIn = new Map<string, string>();
  for (const part of parts) {
    for (const name of fieldNamesOf(part.schema.json)) {
      const property = propertyOf(part, name);
      const other = nameIn.get(property) ?? name;
      nameIn.set(property, name);
      if (other === name) continue;
      throw new TypeError(
        `${place}: the arguments "${other}" and "${name}" would both be the input's property "${property}". ` +
          'Give the parameter another name with @ToolParam({ name }).',
      );
    }
  }
}
