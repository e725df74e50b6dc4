import type { JsonSchema, StandardSchema } from '@countersign/core';
import { CONSTRAINTS, type Constraints } from '@countersign/core/internal';
import { modelsFrom } from './model/model.js';
import type { Class, DtoOptions } from './model/types.js';
import { writeSchema } from './schema/write-schema.js';
import { validate } from './validation/validate.js';

const schemas = new WeakMap<Class, StandardSchema>();

/**
 * A Standard Schema, with JSON Schema, for a DTO. Its `validate` takes JSON and gives a fresh instance.
 * Throws when the type of a field cannot be known.
 */
export function schemaOf<Dto extends object>(type: new () => Dto): StandardSchema<Dto> {
  return dtoSchema(type, {}) as StandardSchema<Dto>;
}

/** What a developer should know about how a class, and each class nested in it, is read. Emits nothing. */
export const notesOf: (type: Class, options: DtoOptions) => { dto: string; notes: string[] }[] = () => [];

/** Emits one warning for each class that has notes, once in a process. */
export const warnOnce: (type: Class, options: DtoOptions) => void = () => undefined;

/** `schemaOf` with all of a pipe's options. It is cached, and emits no warning. */
export const dtoSchema: (type: Class, options: DtoOptions) => StandardSchema = (type) => {
  if (typeof type !== 'function' || !type.prototype) {
    throw new TypeError('schemaOf takes a class. If it is undefined here, look for a circular import.');
  }
  const schema = schemas.get(type) ?? createSchema(type);
  schemas.set(type, schema);
  return schema;
};

/** JSON Schema for an instance once it is encoded as a result. */
export function outputSchemaOf(type: Class): JsonSchema {
  return writeSchema(type, 'output', 'draft-2020-12');
}

function createSchema(type: Class): StandardSchema {
  // Read now, so that a mistake in a nested class surfaces at start-up and not in a call.
  const members = [...modelsFrom(type, 'input').values()].flatMap(({ fields, derived }) => [...fields, ...derived]);
  const constraints: Constraints = {
    dto: type,
    types: [...new Set(members.flatMap(({ rules }) => rules.flatMap((rule) => rule.type ?? [])))],
    validatorWith: (instances) => (value) => validate(type, value, instances),
  };
  return Object.freeze({
    [CONSTRAINTS]: constraints,
    '~standard': Object.freeze<StandardSchema['~standard']>({
      version: 1,
      vendor: 'countersign',
      validate: (value) => validate(type, value),
      jsonSchema: {
        input: ({ target }) => writeSchema(type, 'input', target),
        output: ({ target }) => writeSchema(type, 'output', target),
      },
    }),
  });
}
