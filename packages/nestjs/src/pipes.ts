import { cloneJson, type StandardResult, type Validator } from '@countersign/core/internal';
import { ValidationPipe, type PipeTransform, type Type } from '@nestjs/common';
import { isClientError, messagesOf } from './http-errors.js';

/**
 * Runs pipes as for a request's body, with the tool's own validation in the place of the first `ValidationPipe`, or
 * last if there is none, so that the DTO's `@Transform`s apply once.
 */
export async function runPipes(
  pipes: readonly PipeTransform[],
  json: unknown,
  validate: Validator,
  dto: Type | undefined,
): Promise<StandardResult<unknown>> {
  let value = json;
  let isValidated = false;
  for (const pipe of pipes) {
    const validates = pipe instanceof ValidationPipe;
    const before = isValidated ? undefined : cloneJson(value);
    if (pipe.transform !== ValidationPipe.prototype.transform) {
      // Told no class, a subclass of ValidationPipe does its own part and leaves the DTO alone.
      const step = await transform(pipe, value, validates ? undefined : dto);
      if (step.issues) return step;
      value = step.value;
    }
    const isBuilt = dto !== undefined && value instanceof dto;
    if (isValidated || !(validates || isBuilt)) continue;
    // If the app's own pipe has built the DTO, that one is kept, and what it was built from must still be valid.
    const checked = await validate(isBuilt ? before : value);
    if (checked.issues) return checked;
    if (!isBuilt) value = checked.value;
    isValidated = true;
  }
  return isValidated ? { value } : validate(value);
}

async function transform(pipe: PipeTransform, value: unknown, dto: Type | undefined): Promise<StandardResult<unknown>> {
  try {
    return { value: await pipe.transform(value, { type: 'body', metatype: dto ?? Object, data: undefined }) };
  } catch (error) {
    if (!isClientError(error)) throw error;
    return { issues: messagesOf(error).map((message) => ({ message })) };
  }
}
