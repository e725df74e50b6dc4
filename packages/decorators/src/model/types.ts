import type { JsonSchema, JsonValue } from '@countersign/core';
import type { MetadataStorage, ValidationArguments } from 'class-validator';
import type { CompiledType } from '../compiled/format.js';

export type Class = new () => object;

/** Arguments are read as `input`; results are shown as `output`. */
export type Side = 'input' | 'output';

/** One decorator, as class-validator stores it. */
export type Metadata = Parameters<MetadataStorage['addValidationMetadata']>[0];

/** The `type` of the metadata that `@Param` stores. class-validator passes over types that it does not know. */
export const PARAM = 'countersignParam';

/** On a class that stands for a route's parameter. Its `@Param` is ours, so a type that is not known is no mistake. */
export const MAY_BE_ANY = Symbol.for('countersign.mayBeAny');

/** On a member of a union whose class has no field for the discriminator: the discriminator's name. */
export const DISCRIMINATOR = Symbol.for('countersign.discriminator');

/** `String`, `Number`, `Boolean`, `Date`, `Object` for a free-form object, a DTO class, or a list of one of them. */
export type ParamType = (abstract new (...args: never[]) => unknown) | readonly ParamType[];

export interface ParamOptions {
  readonly description?: string;
  /** The type that the model sends. A function defers it, for a class that is defined later. */
  readonly type?: ParamType | (() => ParamType);
  readonly optional?: boolean;
  /** `null` is a value of this field. Otherwise, on an optional field, it means absent. */
  readonly nullable?: boolean;
  /** The allowed values, as a list or a TypeScript enum. On an array, those of its elements. */
  readonly enum?: readonly (string | number | boolean | null)[] | Readonly<Record<string, string | number>>;
  readonly examples?: readonly JsonValue[];
  /** Hides the value in events, traces and the audit trail. */
  readonly sensitive?: boolean;
}

/** How a class is read. All but the last two mean what they mean to Nest's `ValidationPipe`. */
export interface DtoOptions {
  /** Only the rules of these validation groups apply. */
  readonly groups?: readonly string[] | undefined;
  readonly always?: boolean | undefined;
  readonly strictGroups?: boolean | undefined;
  readonly skipMissingProperties?: boolean | undefined;
  readonly skipUndefinedProperties?: boolean | undefined;
  readonly skipNullProperties?: boolean | undefined;
  /** Also takes the fields that Swagger documents and no rule checks. */
  readonly documentedFields?: boolean | undefined;
  /** Reads it as it was read before `countersign types` was turned on, for the requests that were stored then. */
  readonly ignoresCompiledTypes?: boolean | undefined;
}

/** `DtoOptions` with their defaults, and the version of Countersign whose way of reading applies. */
export interface Settings {
  readonly groups: readonly string[];
  readonly always: boolean;
  readonly strictGroups: boolean;
  readonly skipsUndefined: boolean;
  readonly skipsNull: boolean;
  readonly documentedFields: boolean;
  readonly edition: Edition;
}

/** The steps of reading a class that differ between versions. A stored request is checked by those that made it. */
export interface Edition {
  /** A class with no rule at all takes the fields that Swagger documents. */
  readonly readsUnvalidatedClasses: boolean;
  /** What `countersign types` wrote of a class's fields. Throws if that is stale. */
  fieldTypesOf?(type: Class): (property: string) => CompiledType | undefined;
  apiPropertyOf(type: Class, property: string): ApiProperty;
  /** The initial value, if it may count against the field: as a placeholder, when it breaks the field's rules. */
  placeholderIn(found: Default): JsonValue | undefined;
  /** Whether the initial value shows that the field's type has `null`. */
  startsAsNull(found: Default): boolean;
  /** Throws the developer's mistake. */
  shapeOf(field: Declaration): Typing;
  hintsOf(field: Declaration, shape: Shape, settings: Settings): Hints;
  documentedRulesOf(field: TypedField): readonly Rule[];
  textFormOf(field: Declaration, shape: Shape): TextForm | undefined;
}

/** What a property holds in a new instance. */
export interface Default {
  readonly initial: unknown;
  /** Set when the instances made now all start with this JSON. Those made later may not. */
  readonly steady: JsonValue | undefined;
  /** Set only when the source shows that every instance will. */
  readonly constant: JsonValue | undefined;
  /** The source spells the value out, with no name and no call. */
  readonly isLiteral: boolean;
}

/** The options of `@nestjs/swagger`'s `@ApiProperty` that say something about a field. */
export interface ApiProperty {
  readonly description?: string | undefined;
  readonly example?: unknown;
  readonly examples?: unknown;
  readonly type?: unknown;
  readonly enum?: unknown;
  readonly items?: ApiProperty;
  readonly oneOf?: readonly ApiProperty[];
  readonly anyOf?: readonly ApiProperty[];
  readonly isArray?: boolean;
  readonly nullable?: boolean;
  readonly required?: boolean;
  readonly readOnly?: boolean;
}

export type ScalarType = 'string' | 'number' | 'boolean';

export type Container = 'array' | 'set' | 'map';

/** Marks a class as one member of a discriminated union. */
export interface Tag {
  readonly property: string;
  readonly value: unknown;
  readonly keep: boolean;
}

export interface DtoShape {
  readonly kind: 'dto';
  readonly type: Class;
  readonly tag?: Tag;
}

/** An interface or an object type. Its value is a plain object. */
export interface RecordShape {
  readonly kind: 'record';
  readonly members: readonly { readonly name: string; readonly shape: Shape; readonly required: boolean }[];
  /** Of the keys that are not members. Without it there are none. */
  readonly rest: Shape | undefined;
}

export interface TupleShape {
  readonly kind: 'tuple';
  readonly elements: readonly Shape[];
  readonly rest: Shape | undefined;
}

/** A type that recurs, or that is used twice in one field. */
export interface Definition {
  readonly name: string;
  readonly shape: Shape;
}

/** What no decorator can describe, and `countersign types` can. */
export type CompiledShape =
  | RecordShape
  | TupleShape
  | { readonly kind: 'choice'; readonly options: readonly Shape[] }
  | { readonly kind: 'named'; readonly definition: Definition }
  | { readonly kind: 'null' };

/** The JSON that a field takes, and what it becomes. */
export type Shape = (
  | { readonly kind: 'scalar'; readonly types: readonly ScalarType[] }
  | { readonly kind: 'date' }
  | { readonly kind: 'object' }
  | { readonly kind: 'any' }
  | { readonly kind: Container; readonly item: Shape }
  | DtoShape
  | { readonly kind: 'union'; readonly property: string; readonly members: readonly Required<DtoShape>[] }
  | CompiledShape
) & {
  /** From a type's literals and JSDoc. */
  readonly keywords?: JsonSchema;
};

export interface Typing {
  readonly shape: Shape;
  /** Nothing says what the values are, so the shape takes more than the field's declared type may. */
  readonly isGuessed: boolean;
}

/** How a JSON value is written for a transform that parses query text. */
export interface TextForm {
  readonly write: (value: unknown) => string;
  /** What stands between the elements of a list. */
  readonly separator?: string;
  /** Otherwise the transform gets `null` as it is. */
  readonly writesNull?: boolean;
}

export type Condition = (object: object, value: unknown) => unknown;

export type Transformer = (value: unknown, object: object) => unknown;

/** Instances of custom constraints, by class, that a container has made for one validation. */
export type Injected = ReadonlyMap<unknown, object>;

export interface Rule {
  /** The class of a custom constraint. */
  readonly type?: Class;
  readonly name: string;
  readonly isBuiltIn: boolean;
  readonly each: boolean;
  readonly constraints: readonly unknown[];
  /** The rule's own `validateIf`. */
  readonly condition?: Condition | undefined;
  /** A custom rule may return a promise, and may throw. */
  test(value: unknown, args: ValidationArguments, injected?: Injected): unknown;
  /** What is wrong, without the value. */
  message(args: ValidationArguments, injected?: Injected): string;
  /** What the rule asks for, for a description. */
  sentence(): string;
}

/** A decorated property, before its type is worked out. */
export interface Member {
  /** Its key in the JSON. */
  readonly name: string;
  readonly property: string;
  /** False for a getter, and for what class-transformer excludes. */
  readonly isArgument: boolean;
  readonly param: ParamOptions | undefined;
  readonly metadata: readonly Metadata[];
  readonly rules: readonly Rule[];
}

/** A member, with all that was recorded about it outside class-validator. */
export interface Declaration extends Member {
  readonly owner: Class;
  readonly side: Side;
  /** The compiler's `design:type`, or what `compiled` restores of it. */
  readonly design: unknown;
  /** What `countersign types` wrote. Never set for a result. */
  readonly compiled: CompiledType | undefined;
  /** Its value in a new instance. */
  readonly initial: unknown;
  readonly api: ApiProperty;
}

/** Reasons to take a missing value or `null`, which count only where the rules would let it pass. */
export interface Hints {
  readonly mayBeAbsent?: boolean;
  readonly mayBeNull?: boolean;
  /** A `@ValidateIf` that reads other fields only when the value is missing can excuse it. */
  readonly mayBeExcused?: boolean;
  /** A pipe's option to skip such values, as a `@ValidateIf`. */
  readonly condition?: Condition | undefined;
}

/** When a member's rules apply. */
export interface Presence {
  /** An absent value passes, whatever the rules. */
  readonly optional: boolean;
  readonly nullable: boolean;
  /** Every `@ValidateIf`. */
  readonly conditions: readonly Condition[];
  /** Some condition depends on more than whether the value is there. */
  readonly conditional: boolean;
  /** Which of `undefined` and `null` are neither passed nor refused outright, but shown to the conditions and rules. */
  readonly leftToRules: readonly unknown[];
}

export interface Field extends Declaration, Presence, Typing {
  readonly required: boolean;
  /** Only a default that is the same for every instance. */
  readonly constantDefault: JsonValue | undefined;
  readonly description: string | undefined;
  readonly examples: readonly unknown[] | undefined;
  readonly transform: Transformer | undefined;
  readonly textForm: TextForm | undefined;
  /** The transform takes a date's text, because there is no `@Type` to convert it first. */
  readonly transformsText: boolean;
  /** The transform also runs for an absent value, as it does under `@Expose`. */
  readonly transformsAbsent: boolean;
  /** The rules see a different number from the one that is sent. */
  readonly rescaled: boolean;
}

/** A field before its default is judged. */
export type TypedField = Omit<Field, 'required' | 'constantDefault'>;

/** Everything that the schema and the validator know about a class. */
export interface Model {
  readonly type: Class;
  readonly fields: readonly Field[];
  readonly names: ReadonlySet<string>;
  /** Members that are not arguments, whose rules still apply. */
  readonly derived: readonly (Member & Presence)[];
  /** The properties that Swagger documents, and that are not taken. */
  readonly closed: readonly string[];
}
