import { isObject, resolveLocalRef } from '@countersign/core/internal';
import type ts from 'typescript';
import { builtInName, membersOfUnion, type TypeView } from './compiler.js';

// A schema and a type are both brought to a list of alternatives, so that they can be compared.

export type Kind = 'string' | 'number' | 'boolean' | 'null' | 'Date' | 'array' | 'object' | 'bigint' | 'any';
export type SchemaNode = Readonly<Record<string, unknown>>;

export interface SchemaShape {
  readonly kind: Kind;
  /** Missing when any value of the kind is taken. */
  readonly values?: readonly unknown[];
  readonly schema: SchemaNode;
}

export interface TypeShape {
  readonly kind: Kind;
  /** Of a literal type. */
  readonly value?: unknown;
  readonly type: ts.Type;
  /** What a list, a Set, a Map or a Record holds. */
  readonly elements?: readonly ts.Type[];
}

export function shapesOfSchema(schema: unknown, root: SchemaNode): SchemaShape[] {
  if (!isObject(schema)) return [{ kind: 'any', schema: {} }];
  if (typeof schema.$ref === 'string') return shapesOfSchema(resolveLocalRef(root as never, schema.$ref), root);
  const values = 'const' in schema ? [schema.const] : (schema.enum as unknown[] | undefined);
  if (values) {
    const kinds = [...new Set(values.map(kindOfValue))];
    return kinds.map((kind) => ({ kind, values: values.filter((value) => kindOfValue(value) === kind), schema }));
  }
  const branches = schema.anyOf ?? schema.oneOf ?? (schema.type ? undefined : schema.allOf);
  if (Array.isArray(branches)) return branches.flatMap((branch) => shapesOfSchema(branch, root));
  return [schema.type ?? 'any'].flat().map((name) => {
    if (name === 'boolean') return { kind: name, values: [true, false], schema };
    if (name === 'string' && schema.format === 'date-time') return { kind: 'Date', schema };
    return { kind: (name === 'integer' ? 'number' : name) as Kind, schema };
  });
}

function kindOfValue(value: unknown): Kind {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : (typeof value as Kind);
}

export function shapesOfType(view: TypeView, type: ts.Type): TypeShape[] {
  const { TypeFlags } = view.ts;
  const present = membersOfUnion(type).filter(({ flags }) => !(flags & (TypeFlags.VoidLike | TypeFlags.Never)));
  return present.map((member) => shapeOfType(view, member));
}

function shapeOfType(view: TypeView, type: ts.Type): TypeShape {
  const { ts, checker } = view;
  const primitives: [number, Kind][] = [
    [ts.TypeFlags.Any | ts.TypeFlags.Unknown | ts.TypeFlags.InstantiableNonPrimitive, 'any'],
    [ts.TypeFlags.StringLike, 'string'],
    [ts.TypeFlags.NumberLike, 'number'],
    [ts.TypeFlags.BooleanLike, 'boolean'],
    [ts.TypeFlags.BigIntLike, 'bigint'],
    [ts.TypeFlags.Null, 'null'],
  ];
  // A branded primitive is an intersection.
  for (const part of type.isIntersection() ? type.types : [type]) {
    const kind = primitives.find(([flags]) => part.flags & flags)?.[1];
    if (kind === 'boolean') return { kind, type, value: checker.typeToString(part) === 'true' };
    if (kind) return { kind, type, value: part.isLiteral() ? part.value : undefined };
  }
  const name = builtInName(type) ?? '';
  const held = (): readonly ts.Type[] => checker.getTypeArguments(type as ts.TypeReference);
  if (name === 'Date') return { kind: 'Date', type };
  if (name === 'Object') return { kind: 'any', type };
  if (/^(Readonly)?Set$/.test(name)) return { kind: 'array', type, elements: held().slice(0, 1) };
  if (/^(Readonly)?Map$/.test(name)) return { kind: 'object', type, elements: held().slice(1, 2) };
  if (checker.isArrayLikeType(type)) return { kind: 'array', type, elements: [type.getNumberIndexType() ?? []].flat() };
  const indexed = type.getStringIndexType();
  return { kind: 'object', type, elements: indexed && [indexed] };
}
