import type { JsonSchema } from '@countersign/core';
import { cloneJson } from '@countersign/core/internal';

/** A Standard Schema, which is how the AI SDK's types accept it. */
export interface PermissiveSchema {
  readonly '~standard': {
    readonly version: 1;
    readonly vendor: string;
    readonly validate: (value: unknown) => { value: unknown };
    readonly jsonSchema: { input(): Record<string, unknown>; output(): Record<string, unknown> };
  };
}

/** Describes the arguments and accepts anything: the runtime must authorise, and then repair, before a refusal. */
export function permissiveSchema(schema: JsonSchema): PermissiveSchema {
  const copy = (): Record<string, unknown> => cloneJson(schema);
  const standard: PermissiveSchema = {
    '~standard': {
      version: 1,
      vendor: 'countersign-ai-sdk',
      validate: (value) => ({ value }),
      jsonSchema: { input: copy, output: copy },
    },
  };
  // The SDK closes every object of a Standard Schema. With the mark of its own `jsonSchema()` it changes nothing.
  return Object.assign(standard, { [Symbol.for('vercel.ai.schema')]: true, jsonSchema: copy(), validate: undefined });
}
