import { cloneJson, type StandardResult, type Validator } from '@countersign/core/internal';
import type { JsonValue } from '@countersign/core';
import { ValidationPipe, type PipeTransform, type Type } from '@nestjs/common';
import { isClientError, messagesOf } from './http-errors.js';

/**
 * Runs pipes as for a request's body, with the tool's own validation in the place of `ValidationPipe`, or last if
 * there is none. However many pipes would build the DTO, its `@Transform`s apply once.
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
    const isStock = pipe.transform === ValidationPipe.prototype.transform;
    if (isStock && isValidated) continue;
    const before = isValidated || isStock ? value : copyOf(value);
    const step = isStock
      ? await validate(value)
      : await transform(pipe, value, isValidated && isBuilder(pipe) ? undefined : dto);
    if (step.issues) return step;
    value = step.value;
    // The app's own pipe has built the DTO. What it was given must still pass the tool's stricter checks.
    if (!isValidated && !isStock && dto && value instanceof dto) {
      const checked = await validate(before);
      if (checked.issues) return checked;
      isValidated = true;
    }
    isValidated ||= isStock;
  }
  return isValidated ? { value } : validate(value);
}

const isBuilder = (pipe: PipeTransform): boolean => pipe instanceof ValidationPipe;

const copyOf = (value: unknown): unknown => cloneJson(value as JsonValue);

async function transform(pipe: PipeTransform, value: unknown, dto: Type | undefined): Promise<StandardResult<unknown>> {
  try {
    return { value: await pipe.transform(value, { type: 'body', metatype: dto ?? Object, data: undefined }) };
  } catch (error) {
    if (!isClientError(error)) throw error;
    return { issues: messagesOf(error).map((message) => ({ message })) };
  }
}
