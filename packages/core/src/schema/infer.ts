import type { JsonSchema } from '../json.js';
import type { StandardSchema } from './standard-schema.js';

export type TypeHint =
  StringConstructor | NumberConstructor | BooleanConstructor | DateConstructor | readonly TypeHint[] | TypeMap;

export interface TypeMap {
  readonly [field: string]: TypeHint;
}

/** Anything that `normalizeSchema` takes. */
export type SchemaSource = StandardSchema | TypeHint | JsonSchema | (new () => object);

/** The type of the value that a schema hands to a handler. */
export type Infer<S> =
  S extends StandardSchema<infer Output>
    ? Output
    : S extends TypeHint
      ? FromHint<S>
      : S extends new () => infer Instance
        ? Instance
        : FromJsonSchema<S, Record<string, unknown>>;

type FromHint<H> = H extends StringConstructor
  ? string
  : H extends NumberConstructor
    ? number
    : H extends BooleanConstructor
      ? boolean
      : H extends DateConstructor
        ? Date
        : H extends readonly (infer Element)[]
          ? FromHint<Element>[]
          : { -readonly [K in keyof H]: FromHint<H[K]> };

type FromJsonSchema<S, Otherwise = unknown> = S extends { const: infer Value }
  ? Value
  : S extends { enum: readonly (infer Value)[] }
    ? Value
    : S extends { type: infer Type }
      ? string extends Type
        ? Otherwise
        : FromJsonType<Type extends readonly (infer One)[] ? One : Type, S>
      : S extends { anyOf: readonly (infer Branch)[] } | { oneOf: readonly (infer Branch)[] }
        ? FromJsonSchema<Branch>
        : Otherwise;

type FromJsonType<Type, S> = Type extends 'array'
  ? (S extends { items: infer Item } ? FromJsonSchema<Item> : unknown)[]
  : Type extends 'object'
    ? S extends { properties: infer Fields }
      ? FromFields<Fields, S extends { required: readonly (infer Name)[] } ? Name : never>
      : Record<string, unknown>
    : Type extends keyof Scalars
      ? Scalars[Type]
      : unknown;

interface Scalars {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
}

type FromFields<Fields, Required> = Flatten<
  { -readonly [K in keyof Fields as K extends Required ? K : never]: FromJsonSchema<Fields[K]> } & {
    -readonly [K in keyof Fields as K extends Required ? never : K]?: FromJsonSchema<Fields[K]>;
  }
>;

type Flatten<T> = { [K in keyof T]: T[K] };
