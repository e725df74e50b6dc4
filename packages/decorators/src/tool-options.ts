import { snakeCase } from '@countersign/core/internal';
import { isClass } from './decorator-site.js';
import { membersOf } from './model/members.js';
import type { Class } from './model/types.js';
import { outputSchemaOf, schemaOf } from './schema-of.js';

export type Options = Readonly<Record<string, unknown>>;

/** `@Tool`'s options as `defineTool` takes them: with a name, and with schemas in place of DTO classes. */
export function completeOptions(options: Options, codeName: string): Options {
  const { name = snakeCase(codeName), inputSchema, outputSchema } = options;
  return {
    ...options,
    name,
    ...(isDto(inputSchema) && { inputSchema: schemaOf(inputSchema) }),
    ...(isDto(outputSchema) && { outputSchema: outputSchemaOf(outputSchema) }),
  };
}

export function isDto(source: unknown): source is Class {
  if (typeof source !== 'function' || !source.prototype || '~standard' in source) return false;
  return isClass(source) || membersOf(source as Class).length > 0;
}
