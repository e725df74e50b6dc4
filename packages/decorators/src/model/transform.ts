import { exposedOf, transformsOf, typeMetadataOf } from './transformer-metadata.js';
import type { Class, Field, Shape, Transformer } from './types.js';

type Transform = Pick<Field, 'transform' | 'transformsText' | 'transformsAbsent' | 'rescaled'>;

export const NO_TRANSFORM: Transform = {
  transform: undefined,
  transformsText: false,
  transformsAbsent: false,
  rescaled: false,
};

/** A field's `@Transform`s as one function, and what they mean for its schema. */
export function transformOf(owner: Class, property: string, shape: Shape): Transform {
  const steps = transformsOf(owner, property, 'input');
  if (steps.length === 0) return NO_TRANSFORM;
  const chain: Transformer = (value, object) => steps.reduce((current, step) => step(current, object), value);
  const answerTo = (value: unknown): unknown => {
    try {
      const answer = chain(value, { [property]: value });
      if (answer instanceof Promise) answer.catch(() => undefined);
      return answer;
    } catch {
      return undefined;
    }
  };
  const is = (type: string): boolean => shape.kind === 'scalar' && shape.types.join() === type;
  // Written for a query string, as in `value === 'true'`, it would silently turn a JSON true into false.
  const wantsQueryText =
    is('boolean') && answerTo(true) !== true && answerTo('true') === true && answerTo('false') === false;
  const asQueryText: Transformer = (value, object) =>
    value === undefined ? chain(value, object) : chain(String(value), { ...object, [property]: String(value) });
  return {
    transform: wantsQueryText ? asQueryText : chain,
    transformsText: shape.kind === 'date' && !typeMetadataOf(owner, property),
    transformsAbsent: exposedOf(owner, 'input').includes(property),
    rescaled: is('number') && [1, 7, 20].some((value) => answerTo(value) !== value),
  };
}
