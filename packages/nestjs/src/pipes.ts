import { cloneJson, type StandardResult, type ValidatedInput, type Validator } from '@countersign/core/internal';
import { ValidationPipe, type ArgumentMetadata, type PipeTransform, type Type } from '@nestjs/common';
import { isRefusal, messagesOf } from './http-errors.js';

/** The tool's own validation. */
interface Validation {
  readonly validate: Validator;
  readonly dto: Type | undefined;
  /** Lets the runtime tell the DTO's defaults, which it keeps while a call waits, from what pipes fill in. */
  readonly onValidated: ((validated: ValidatedInput) => void) | undefined;
  /** What pipes are told that the value is. */
  readonly type: ArgumentMetadata['type'];
  /** Set for a route's parameter, whose guards may have filled fields in. It names the arguments that the value holds. */
  readonly fields?: readonly string[] | undefined;
}

const hasOwnTransform = (pipe: PipeTransform): boolean => pipe.transform !== ValidationPipe.prototype.transform;

/**
 * Runs pipes on a whole DTO, with the tool's own validation in the place of the first `ValidationPipe`, or
 * last if there is none, so that the DTO's `@Transform`s apply once.
 */
export async function runPipes(
  pipes: readonly PipeTransform[],
  json: unknown,
  { validate, dto, onValidated, type, fields }: Validation,
): Promise<StandardResult<unknown>> {
  if (!fields && !pipes.some(hasOwnTransform)) return validate(json);

  /** If the app's own pipe has built the DTO, that one is kept, and what it was built from must still be valid. */
  async function runValidation(from: unknown, built?: unknown): Promise<StandardResult<unknown>> {
    const given = cloneJson(from);
    const result = await validate(from);
    if (result.issues) return result;
    const input = built ?? result.value;
    // A schema such as zod's may add a field that it does not declare.
    const held = fields && [...fields, ...Object.keys(Object(input) as object)];
    onValidated?.({ input, given, unpiped: result.value, fields: held });
    return { value: input };
  }

  let result: StandardResult<unknown> = { value: json };
  let isValidated = false;
  for (const pipe of pipes) {
    const isValidationPipe = pipe instanceof ValidationPipe;
    const before: unknown = isValidated ? undefined : cloneJson(result.value);
    // Told no class, a subclass of ValidationPipe does its own part and leaves the DTO alone.
    const metatype = (isValidationPipe ? undefined : dto) ?? Object;
    if (hasOwnTransform(pipe)) result = await applyPipes([pipe], result.value, { type, metatype, data: undefined });
    if (result.issues) return result;
    const isBuilt: boolean = dto !== undefined && result.value instanceof dto;
    if (isValidated || !(isValidationPipe || isBuilt)) continue;
    result = await (isBuilt ? runValidation(before, result.value) : runValidation(result.value));
    if (result.issues) return result;
    isValidated = true;
  }
  return isValidated ? result : runValidation(result.value);
}

/** Runs pipes as Nest does. A 4xx gives issues. */
export async function applyPipes(
  pipes: readonly PipeTransform[],
  given: unknown,
  metadata: ArgumentMetadata,
): Promise<StandardResult<unknown>> {
  try {
    let value = given;
    for (const pipe of pipes) value = await pipe.transform(value, metadata);
    return { value };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { issues: messagesOf(error).map((message) => ({ message })) };
  }
}
