import type { JsonSchema, JsonValue, SchemaSource, StandardSchema } from '@countersign/core';
import {
  createValueChecker,
  joinIssues,
  resolveSchema,
  type ResolvedSchema,
  type StandardIssue,
  type Validator,
} from '@countersign/core/internal';
import { embedSchema } from './embed-schema.js';
import { STATUSES, type PlanStep } from './plan.js';

export interface PlanUpdate {
  readonly revision: number;
  readonly steps: readonly PlanStep<unknown>[];
}

const MAX_STEPS = 100;
const TEXT_STEP: JsonSchema = { type: 'string', minLength: 1, description: 'What to do, in one sentence.' };

/** The input schema of `update_plan`, around the schema of one step. */
export function updateSchema(source: SchemaSource = TEXT_STEP): JsonSchema | StandardSchema<PlanUpdate> {
  const step = resolveSchema(source, 'input');
  const json = aroundStep(step.json);
  const validateStep = validatorOf(step);
  if (!validateStep) return json;
  const validate: Validator<PlanUpdate> = async (value) => {
    const { revision, steps } = value as PlanUpdate;
    // The runtime checks types and keys, and leaves every other rule to a validator.
    if (steps.length > MAX_STEPS) return { issues: [{ path: ['steps'], message: `has over ${MAX_STEPS} items` }] };
    const issues: StandardIssue[] = revision < 0 ? [{ path: ['revision'], message: 'must be at least 0' }] : [];
    const checked: PlanStep<unknown>[] = [];
    for (const [index, { step: sent, status }] of steps.entries()) {
      if (!STATUSES.includes(status)) {
        issues.push({ path: ['steps', index, 'status'], message: `must be one of ${STATUSES.join(', ')}` });
      }
      const result = await validateStep(sent);
      if (!result.issues) checked.push({ step: result.value, status });
      else if (result.issues.length === 0) issues.push({ path: ['steps', index, 'step'], message: 'is not valid' });
      for (const issue of result.issues ?? []) {
        issues.push({ ...issue, message: issue.message, path: ['steps', index, 'step', ...(issue.path ?? [])] });
      }
    }
    return issues.length > 0 ? { issues } : { value: { revision, steps: checked } };
  };
  const jsonSchema = { input: () => json, output: () => json };
  return { '~standard': { version: 1, vendor: 'countersign', validate, jsonSchema } };
}

function validatorOf({ json, validate, convert }: ResolvedSchema): Validator | undefined {
  if (validate || !convert) return validate;
  const check = createValueChecker(json);
  return (value) => {
    const issues = check(value as JsonValue).map((issue) => ({ message: joinIssues([issue]) }));
    return issues.length > 0 ? { issues } : convert(value);
  };
}

function aroundStep(step: JsonSchema): JsonSchema {
  const { inside, root } = embedSchema(step);
  return {
    ...root,
    type: 'object',
    properties: {
      revision: {
        type: 'integer',
        minimum: 0,
        description: 'The revision that this update replaces: the last one you saw, or 0 for the first plan.',
      },
      steps: {
        type: 'array',
        maxItems: MAX_STEPS,
        description: 'The whole plan, in order. A step that is left out is removed.',
        items: {
          type: 'object',
          properties: { step: inside, status: { type: 'string', enum: [...STATUSES] } },
          required: ['step', 'status'],
          additionalProperties: false,
        },
      },
    },
    required: ['revision', 'steps'],
    additionalProperties: false,
  };
}
