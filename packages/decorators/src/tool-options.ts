import { snakeCase } from '@countersign/core/internal';
import { isClass } from './decorator-site.js';
import { membersOf } from './model/members.js';
import type { Class, DtoOptions } from './model/types.js';
import { dtoSchema, outputSchemaOf } from './schema-of.js';
import { warnOnce } from './schema/report.js';

export type Options = Readonly<Record<string, unknown>>;

/** `@Tool`'s options as `defineTool` takes them: with a name, and with schemas in place of DTO classes. */
export function completeOptions(options: Options, codeName: string, dtoOptions: DtoOptions = {}): Options {
  const { name = snakeCase(codeName), documentedFields: _, ...others } = options;
  const { inputSchema, outputSchema } = options;
  return {
    ...others,
    name,
    inputSchema: inputSchemaOf(inputSchema, dtoOptionsOf(options, dtoOptions)),
    ...(isDto(outputSchema) && { outputSchema: outputSchemaOf(outputSchema) }),
  };
}

/** How a tool's DTOs are read: as its own options say, and otherwise as `inherited` do. */
export function dtoOptionsOf({ documentedFields }: Options, inherited: DtoOptions): DtoOptions {
  if (documentedFields === undefined) return inherited;
  return { ...inherited, documentedFields: documentedFields === true };
}

/** The schema of a DTO class. Any other source stays as it is. */
export function inputSchemaOf(source: unknown, dtoOptions: DtoOptions): unknown {
  if (!isDto(source)) return source;
  const schema = dtoSchema(source, dtoOptions);
  if (!dtoOptions.ignoresCompiledTypes) warnOnce(source, dtoOptions);
  return schema;
}

export function isDto(source: unknown): source is Class {
  if (typeof source !== 'function' || !source.prototype || '~standard' in source) return false;
  return isClass(source) || membersOf(source as Class).length > 0;
}
