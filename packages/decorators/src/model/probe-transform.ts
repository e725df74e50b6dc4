import { transformsOf } from './transformer-metadata.js';
import type { Declaration, Transformer } from './types.js';

export const THREW = Symbol('threw');

/** A field's `@Transform`s as one function. */
export function chainOf({ owner, property }: Declaration): Transformer | undefined {
  const steps = transformsOf(owner, property, 'input');
  return steps.length > 0
    ? (value, object) => steps.reduce((current, step) => step(current, object), value)
    : undefined;
}

/** What a field's transforms make of a sample, or `THREW`. Trying is the only way to learn what a function expects. */
export function answerOf(field: Declaration, sample: unknown): unknown {
  const chain = chainOf(field);
  try {
    const answer = chain ? chain(sample, { [field.property]: sample }) : sample;
    if (answer instanceof Promise) answer.catch(() => undefined);
    return answer;
  } catch {
    return THREW;
  }
}
