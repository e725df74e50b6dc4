import type { JsonSchema, StandardSchema } from '@countersign/core';
import {
  canonicalJson,
  checkOptions,
  CONSTRAINTS,
  EARLIER,
  is,
  type Constraints,
  type OptionRules,
} from '@countersign/core/internal';
import { hasLoadedTypes } from './compiled/registry.js';
import { FORMAT_1 } from './model/format-1.js';
import { modelsFrom } from './model/model.js';
import { createCaches, settingsOf, withoutCompiled } from './model/settings.js';
import type { Class, DtoOptions, Settings } from './model/types.js';
import { warnOnce } from './schema/report.js';
import { writeSchema } from './schema/write-schema.js';
import { validate } from './validation/validate.js';

export interface SchemaOptions {
  /** Only the rules of these validation groups apply, and a field that has rules in none of them is refused. */
  readonly groups?: readonly string[];
  /** Also takes the fields that Swagger documents and no rule checks. */
  readonly documentedFields?: boolean;
}

const RULES: OptionRules<SchemaOptions> = {
  groups: [(value) => Array.isArray(value) && value.every((group) => typeof group === 'string'), 'a list of names'],
  documentedFields: is.flag,
};

const schemas = createCaches<StandardSchema>();
const reported = new WeakSet<StandardSchema>();

/**
 * A Standard Schema, with JSON Schema, for a DTO. Its `validate` takes JSON and gives a fresh instance.
 * Throws when the type of a `@Param` field cannot be known, and warns once of anything that it had to guess.
 */
export function schemaOf<Dto extends object>(type: new () => Dto, options?: SchemaOptions): StandardSchema<Dto>;
// A signature of its own, so that `dtos.map(schemaOf)` compiles. That passes an index.
export function schemaOf<Dto extends object>(type: new () => Dto): StandardSchema<Dto>;
export function schemaOf<Dto extends object>(type: new () => Dto, options?: SchemaOptions): StandardSchema<Dto> {
  const given = typeof options === 'number' ? {} : (options ?? {});
  checkOptions('schemaOf', given, RULES);
  const { groups, documentedFields }: SchemaOptions = given;
  const schema = dtoSchema(type, { groups, documentedFields });
  if (!reported.has(schema)) warnOnce(type, { groups, documentedFields });
  reported.add(schema);
  return schema as StandardSchema<Dto>;
}

/** `schemaOf` with all of a pipe's options. It is cached, and emits no warning. */
export function dtoSchema(type: Class, options: DtoOptions = {}): StandardSchema {
  if (typeof type !== 'function' || !type.prototype) {
    throw new TypeError('schemaOf takes a class. If it is undefined here, look for a circular import.');
  }
  return schemaFor(type, settingsOf(options));
}

/** JSON Schema for an instance once it is encoded as a result. */
export function outputSchemaOf(type: Class): JsonSchema {
  return writeSchema(type, 'output', settingsOf(), 'draft-2020-12');
}

function schemaFor(type: Class, settings: Settings): StandardSchema {
  const cache = schemas(settings);
  if (!cache.has(type)) cache.set(type, createSchema(type, settings));
  return cache.get(type)!;
}

function createSchema(type: Class, settings: Settings): StandardSchema {
  // Read now, so that a mistake in a nested class surfaces at start-up and not in a call.
  const models = [...modelsFrom(type, 'input', settings).values()];
  const members = models.flatMap(({ fields, derived }) => [...fields, ...derived]);
  const constraints: Constraints = {
    dto: type,
    types: [...new Set(members.flatMap(({ rules }) => rules.flatMap((rule) => rule.type ?? [])))],
    validatorWith: (instances) => (value) => validate(type, settings, value, instances),
  };
  return Object.freeze({
    [CONSTRAINTS]: constraints,
    [EARLIER]: () => (settings === FORMAT_1 ? undefined : earlierSchema(type, settings)),
    '~standard': Object.freeze<StandardSchema['~standard']>({
      version: 1,
      vendor: 'countersign',
      validate: (value) => validate(type, settings, value),
      jsonSchema: {
        input: ({ target }) => writeSchema(type, 'input', settings, target),
        output: ({ target }) => writeSchema(type, 'output', settings, target),
      },
    }),
  });
}

function earlierSchema(type: Class, settings: Settings): StandardSchema | undefined {
  try {
    // Even if it is the same, so that the parameters of one method all go back by the same step.
    if (settings.edition.fieldTypesOf && hasLoadedTypes()) return schemaFor(type, withoutCompiled(settings));
    return summaryOf(type, FORMAT_1) === summaryOf(type, settings) ? undefined : schemaFor(type, FORMAT_1);
  } catch {
    // Read that way, the class could not start, so no request was stored for it.
    return undefined;
  }
}

/** The schema, and what else decides the input: a field of any type shows no `null`, and none shows its text form. */
function summaryOf(type: Class, settings: Settings): string {
  const fields = [...modelsFrom(type, 'input', settings).values()].flatMap((model) => model.fields);
  return canonicalJson([
    writeSchema(type, 'input', settings, 'draft-2020-12'),
    fields.map(({ nullable, textForm }) => [nullable, Boolean(textForm), nullable && Boolean(textForm?.writesNull)]),
  ]);
}
