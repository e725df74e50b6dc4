// A parameter that takes the whole of the body, the query or the path, and has a class or a schema for it.
import type { JsonSchema } from '@countersign/core';
import { fieldNamesOf, resolveSchema, type ResolvedSchema } from '@countersign/core/internal';
import { dtoSchema, isDto, textFormsOf, type DtoOptions } from '@countersign/decorators/internal';
import type { Readings } from '../validation-pipes.js';
import type { RouteParameter, RoutePart, Source } from './route.js';

const isStandard = (value: unknown): boolean => Object(value) === value && '~standard' in (value as object);

/** What describes a parameter's fields, if anything does. */
export function schemaSourceOf({ schema, type }: RouteParameter, expectedType: unknown): unknown {
  // nestjs-zod's classes keep their schema in a static field.
  const standard = [schema, type, (type as { schema?: unknown } | undefined)?.schema].find(isStandard);
  return standard ?? [expectedType, type].find(isDto);
}

export function dtoPart(
  source: Source,
  parameter: RouteParameter | undefined,
  described: unknown,
  { options, others }: Pick<Readings, 'others'> & { readonly options: DtoOptions },
): RoutePart {
  if (!isDto(described))
    return { label: `the ${source}`, source, parameter, schema: resolveSchema(described, 'input') };
  const schema = resolveSchema(dtoSchema(described, options), 'input');
  const { documentedFields, ignoresCompiledTypes } = options;
  const otherReadings = others.map((other) =>
    resolveSchema(dtoSchema(described, { ...other, documentedFields, ignoresCompiledTypes }), 'input'),
  );
  return {
    label: described.name,
    source,
    parameter,
    schema,
    otherReadings,
    textForms: source === 'body' ? undefined : textFormsOf(described, options),
    dtos: [{ type: described, options }],
  };
}

/** Over HTTP, a field that is not in the path can never have a value. */
export function withinPath(schema: ResolvedSchema, keys: readonly string[]): ResolvedSchema {
  const { properties = {}, required = [] } = schema.json;
  if (fieldNamesOf(schema.json).every((name) => keys.includes(name))) return schema;
  const json = {
    ...schema.json,
    properties: Object.fromEntries(Object.entries(properties).filter(([name]) => keys.includes(name))),
    required: required.filter((name) => keys.includes(name)),
    additionalProperties: false,
  };
  return { ...schema, json: json as JsonSchema };
}
