import type { TypeSchema } from './format.js';

/** What a value is once it has arrived. */
export type Kind = 'string' | 'number' | 'boolean' | 'null' | 'array' | 'object' | 'Date' | 'Set' | 'Map' | 'any';

export const nameOfRef = (ref: string): string => ref.slice('#/$defs/'.length);

/** The JSON types that a schema names itself. An enum of several types names none but through its values. */
export function jsonTypesOf({ type, enum: values = [] }: TypeSchema): string[] {
  return type ? [type].flat() : [...new Set(values.map(jsonTypeOf))];
}

export const jsonTypeOf = (value: unknown): string =>
  value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;

export function kindsOf(schema: TypeSchema, defs = schema.$defs): Kind[] {
  if (schema.$ref !== undefined) return kindsOf(defs![nameOfRef(schema.$ref)]!, defs);
  if (schema.anyOf) return [...new Set(schema.anyOf.flatMap((branch) => kindsOf(branch, defs)))];
  if (schema['x-class'] !== undefined) return ['object'];
  if (schema['x-as']) return [schema['x-as']];
  const types = jsonTypesOf(schema);
  return types.length === 0 ? ['any'] : types.map((type) => (type === 'integer' ? 'number' : (type as Kind)));
}
