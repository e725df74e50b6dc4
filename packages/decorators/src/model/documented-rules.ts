import { documentedTypeOf } from './api-property.js';
import { enumRule, INTEGER_RULE } from './rules.js';
import { fromReflection, fromRules, fromTypeDecorator } from './type-sources.js';
import type { Rule, TypedField } from './types.js';

/** Swagger's `enum` and `integer` are part of its type, so they hold for a field that has its type from Swagger. */
export function documentedRulesOf(field: TypedField): Rule[] {
  const { shape, api, param, metadata } = field;
  const [container, item] = 'item' in shape ? [shape.kind, shape.item] : [undefined, shape];
  if (item.kind !== 'scalar' || param?.type !== undefined) return [];
  // These rules would be shown a converted value, or a missing one that the field's own rules may pass.
  if (field.transform || field.conditional || field.leftToRules.length > 0) return [];
  // As it was recorded: a type that `countersign types` has restored must not take a rule away.
  const design: unknown = Reflect.getMetadata('design:type', field.owner.prototype as object, field.property);
  const hasOwnType =
    metadata.length > 0 &&
    [fromTypeDecorator, fromRules, fromReflection].some((source) => source({ ...field, design }, container));
  if (hasOwnType) return [];
  const { type, values } = documentedTypeOf(api);
  if (values?.length) return [enumRule(values)];
  return type === 'integer' && item.types.join() === 'number' ? [INTEGER_RULE] : [];
}
