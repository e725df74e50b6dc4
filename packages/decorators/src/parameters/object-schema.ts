// A parameter whose type is an interface has no class to read. Its members are the arguments all the same.
import type { JsonSchema } from '@countersign/core';
import {
  resolveLocalRef,
  type InputBuilder,
  type ResolvedSchema,
  type StandardResult,
} from '@countersign/core/internal';
import { compiledShapeOf } from '../compiled/compiled-shape.js';
import { alternativesOf } from '../model/inner-shapes.js';
import type { DtoOptions } from '../model/types.js';
import { fieldSchema } from './field-schema.js';
import { isErased, type MethodParameter } from './parameters-of.js';

const FIELD = 'input';

/** True when `countersign types` has described the parameter as one plain object with named members. */
export function isPlainInput({ type, compiled }: MethodParameter): boolean {
  const shape = isErased(type) ? compiledShapeOf(compiled) : undefined;
  const [only, ...others] = shape ? alternativesOf(shape) : [];
  return only?.kind === 'record' && others.length === 0;
}

/** The schema of a parameter for which `isPlainInput` holds. It is read as the one field of a class, and unwrapped. */
export function objectSchema(place: string, parameter: MethodParameter, dtoOptions: DtoOptions): ResolvedSchema {
  const options = { optional: false, nullable: false };
  const { json, validate, constraints } = fieldSchema(place, { ...parameter, options, name: FIELD }, dtoOptions);
  const field = json.properties![FIELD] as JsonSchema;
  const root = typeof field.$ref === 'string' ? (resolveLocalRef(json, field.$ref) as JsonSchema) : field;
  return {
    json: { ...root, ...(json.$defs !== undefined && { $defs: json.$defs }) },
    validate: unwrapped(validate!),
    constraints: constraints && {
      ...constraints,
      dto: undefined,
      validatorWith: (instances) => unwrapped(constraints.validatorWith(instances)),
    },
  };
}

function unwrapped(validate: InputBuilder): (value: unknown) => Promise<StandardResult<unknown>> {
  return async (value) => {
    const result = await validate({ [FIELD]: value });
    if (!result.issues) return { value: Reflect.get(result.value as object, FIELD) };
    return { issues: result.issues.map((issue) => ({ ...issue, path: issue.path?.slice(1) })) };
  };
}
