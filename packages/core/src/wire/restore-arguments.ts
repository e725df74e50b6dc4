import type { Schema } from '../schema/walk.js';
import { readTree, writeTree, type JsonTree, type Member } from './json-tree.js';
import { isNull } from './strict-schema.js';
import { alternativesOf, listOf, propertiesOf } from './schema-parts.js';

/** What was changed for the wire. */
export interface Changes {
  readonly schema: Schema;
  /** The original of each renamed key. */
  readonly keys: ReadonlyMap<string, string>;
  /** The property schemas whose `null` means "left out". */
  readonly optional?: ReadonlySet<unknown>;
  /** The provider may write an enum value in another case. */
  readonly losesEnumCase?: boolean;
}

/**
 * Changes a call's arguments back. It works on the text, so that validation still sees every digit and every
 * repeated key. Text that is not whole JSON comes back as it is, to be refused there.
 */
export function restoreArguments(text: string, { schema: root, keys, optional, losesEnumCase }: Changes): string {
  if (keys.size === 0 && !optional?.size && !losesEnumCase) return text;
  const tree = readTree(text);
  if (tree === undefined) return text;
  const expand = (schemas: readonly unknown[]): Schema[] => [
    ...new Set(schemas.flatMap((schema) => alternativesOf(schema, root))),
  ];

  function restore(value: JsonTree, schemas: readonly Schema[]): JsonTree {
    if (typeof value === 'string') return losesEnumCase ? inDeclaredCase(value, schemas) : value;
    if (Array.isArray(value)) {
      const items = expand(schemas.map((schema) => schema.items));
      return value.map((item) => restore(item, items));
    }
    const objects = schemas.filter((schema) => schema.properties);
    const fitting = objects.length > 1 ? objects.filter((schema) => fits(value.members, schema)) : [];
    const nameOf = (key: string): string => keys.get(key) ?? key;
    const given = new Set(value.members.filter(([, member]) => member !== 'null').map(([key]) => nameOf(key)));
    const members = value.members.flatMap(([key, member]): Member[] => {
      const declared = (fitting.length > 0 ? fitting : objects).flatMap((schema) => listOf(propertyOf(schema, key)));
      // A null beside another value for the same key stays, so that the conflict is refused.
      if (member === 'null' && !given.has(nameOf(key)) && meansLeftOut(declared)) return [];
      return [[nameOf(key), restore(member, expand(declared))]];
    });
    return { members };
  }

  function meansLeftOut(declared: readonly unknown[]): boolean {
    const others = declared.filter((schema) => !optional?.has(schema));
    return others.length < declared.length && !expand(others).some(isNull);
  }

  /** Tells the branches of a union apart, by their keys and by the types and listed values of their scalars. */
  function fits(members: readonly Member[], schema: Schema): boolean {
    const sent = new Set<unknown>(members.map(([key]) => key));
    const allows = ([key, member]: Member): boolean =>
      expand([propertyOf(schema, key)]).some((inner) => {
        if (typeof member !== 'string') return listOf(inner.type).includes(Array.isArray(member) ? 'array' : 'object');
        const value: unknown = JSON.parse(losesEnumCase ? inDeclaredCase(member, [inner]) : member);
        if (inner.enum) return listOf(inner.enum).includes(value);
        const types = listOf(inner.type).map((type) => (type === 'integer' ? 'number' : type));
        return types.includes(value === null ? 'null' : typeof value);
      });
    return listOf(schema.required).every((key) => sent.has(key)) && members.every(allows);
  }

  const restored = writeTree(restore(tree, expand([root])));
  return restored === writeTree(tree) ? text : restored;
}

function propertyOf(schema: Schema, key: string): unknown {
  const properties = propertiesOf(schema);
  return Object.hasOwn(properties, key) ? properties[key] : undefined;
}

function inDeclaredCase(scalar: string, schemas: readonly Schema[]): string {
  const takesAnyText = schemas.some((schema) => !schema.enum && listOf(schema.type).includes('string'));
  if (!scalar.startsWith('"') || takesAnyText) return scalar;
  const sent = (JSON.parse(scalar) as string).toLowerCase();
  const listed = new Set(schemas.flatMap((schema) => listOf(schema.enum)));
  const matches = [...listed].filter((value) => typeof value === 'string' && value.toLowerCase() === sent);
  return matches.length === 1 ? JSON.stringify(matches[0]) : scalar;
}
