// What `countersign types` writes. The command imports these types, so the two sides cannot drift apart.

/** Raised when a file of the other format would be misread. */
export const FORMAT = 1;

/** JSON Schema 2020-12, with two keywords for what is not JSON once it has arrived. */
export type TypeSchema = {
  /** An instance of the class that has this key. */
  readonly 'x-class'?: string;
  readonly 'x-as'?: 'Date' | 'Set' | 'Map';
  readonly type?: string | readonly string[];
  readonly enum?: readonly unknown[];
  readonly anyOf?: readonly TypeSchema[];
  readonly items?: TypeSchema;
  readonly prefixItems?: readonly TypeSchema[];
  readonly properties?: Readonly<Record<string, TypeSchema>>;
  readonly required?: readonly string[];
  readonly additionalProperties?: TypeSchema | boolean;
  readonly $ref?: string;
  readonly $defs?: Readonly<Record<string, TypeSchema>>;
  readonly [keyword: string]: unknown;
};

/** A field or a parameter, as the compiler sees it. */
export interface WrittenValue {
  /** Its type, less `null` and `undefined`. */
  readonly schema?: TypeSchema;
  /** Why there is no schema, and what to write instead. */
  readonly fault?: string;
  readonly optional?: true;
  readonly nullable?: true;
  readonly description?: string;
}

export interface WrittenField extends WrittenValue {
  /** It has `@Param` or a class-validator decorator. */
  readonly validated?: true;
}

export interface WrittenParameter extends WrittenValue {
  /** Missing when it is destructured. */
  readonly name?: string;
  readonly isContext?: true;
}

/** What the compiler says of one field or parameter, once the file is loaded. */
export interface CompiledType extends WrittenParameter {
  /** The class that an `x-class` in the schema stands for. */
  classOf(key: string): (new () => object) | undefined;
}

/** Where another class names a class that cannot be imported. */
export type Mention = { readonly owner: string; readonly member: string } & (
  | { readonly by: 'Param' | 'Type' | 'field' }
  | { readonly by: 'subType'; readonly name: string }
  | { readonly by: 'parameter'; readonly index: number }
);

export interface WrittenClass {
  /** A function, because the class's module may be the one that is loading this file. */
  readonly imported?: () => unknown;
  readonly mentions?: readonly Mention[];
  /** Its own and those that it inherits. Missing unless the class is an input. */
  readonly fields?: Readonly<Record<string, WrittenField>>;
  /** It extends something whose source does not show which fields are validated. */
  readonly hasUnknownParent?: true;
  readonly methods?: Readonly<Record<string, readonly WrittenParameter[]>>;
}

/** By `path#Name`, where the path is from the written file. */
export type WrittenClasses = Readonly<Record<string, WrittenClass>>;
