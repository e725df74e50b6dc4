import { answerOf, chainOf } from './probe-transform.js';
import { exposedOf, typeMetadataOf } from './transformer-metadata.js';
import type { Declaration, Edition, Field, Shape } from './types.js';

type Transform = Pick<Field, 'transform' | 'textForm' | 'transformsText' | 'transformsAbsent' | 'rescaled'>;

export const NO_TRANSFORM: Transform = {
  transform: undefined,
  textForm: undefined,
  transformsText: false,
  transformsAbsent: false,
  rescaled: false,
};

/** A field's `@Transform`s as one function, and what they mean for its schema. */
export function transformOf(field: Declaration, shape: Shape, edition: Edition): Transform {
  const transform = chainOf(field);
  if (!transform) return NO_TRANSFORM;
  const { owner, property } = field;
  const textForm = edition.textFormOf(field, shape);
  const isNumber = shape.kind === 'scalar' && shape.types.join() === 'number';
  return {
    transform,
    textForm,
    transformsText: shape.kind === 'date' && !typeMetadataOf(owner, property),
    transformsAbsent: exposedOf(owner, 'input').includes(property),
    rescaled: isNumber && [1, 7, 20].some((value) => answerOf(field, textForm?.write(value) ?? value) !== value),
  };
}
