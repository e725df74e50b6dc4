import type { JsonSchema } from '@countersign/core';
import { schemaOf } from '@countersign/decorators';

type Dto<T> = new () => T;

export const jsonOf = (type: Dto<object>, side: 'input' | 'output' = 'input'): JsonSchema =>
  schemaOf(type)['~standard'].jsonSchema[side]({ target: 'draft-2020-12' });

export const fieldOf = (type: Dto<object>, name: string): JsonSchema => jsonOf(type).properties![name]!;

/** Each issue as `path: message`. */
export async function issuesOf(type: Dto<object>, json: unknown): Promise<string[]> {
  const { issues = [] } = await schemaOf(type)['~standard'].validate(json);
  return issues.map(({ path = [], message }) => `${path.join('.')}: ${message}`);
}

export async function read<T extends object>(type: Dto<T>, json: unknown): Promise<T> {
  const result = await schemaOf(type)['~standard'].validate(json);
  if (result.issues) throw new Error(JSON.stringify(result.issues));
  return result.value;
}

/** A class with one field, `value`, decorated as the compiler would do it. */
export function dtoWith(design: unknown, ...decorators: PropertyDecorator[]): Dto<{ value?: unknown }> {
  class Dto {}
  if (design) Reflect.defineMetadata('design:type', design, Dto.prototype, 'value');
  for (const decorate of decorators.toReversed()) decorate(Dto.prototype, 'value');
  return Dto;
}
