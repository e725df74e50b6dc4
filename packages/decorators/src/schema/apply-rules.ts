import type { JsonSchema } from '@countersign/core';
import { BUILT_INS, type Implied } from '../model/built-in-rules.js';
import type { Field, Rule, Shape } from '../model/types.js';

export type Draft = Record<string, unknown>;

const TIGHTER: Readonly<Record<string, ((a: number, b: number) => number) | undefined>> = {
  minimum: Math.max,
  minLength: Math.max,
  minItems: Math.max,
  maximum: Math.min,
  maxLength: Math.min,
  maxItems: Math.min,
};

/** Writes a field's rules into its schema as keywords. Returns a sentence for each that keywords cannot say. */
export function applyRules(schema: Draft, field: Field): string[] {
  const sentences = field.rules.flatMap((rule) => {
    const { shape } = field;
    const onItems = rule.each && 'item' in shape;
    const target = (onItems ? (schema.items ?? schema.additionalProperties) : schema) as Draft;
    const builtIn = rule.isBuiltIn ? BUILT_INS.get(rule.name) : undefined;
    const type = typeOf(onItems ? shape.item : shape);
    // These may hold several values, and have no one schema for them.
    const isOnParts = rule.each && ['tuple', 'choice', 'named'].includes(shape.kind);
    const keywords = isOnParts ? undefined : keywordsOf(rule, onItems ? shape.item : shape);
    const isConverted = field.rescaled || (field.transform !== undefined && (builtIn?.implies ?? type) !== type);
    const isConditional = field.conditional || rule.condition !== undefined;
    if (keywords && Object.keys(keywords).length === 0) return [];
    if (keywords && !isConverted && !isConditional) {
      merge(target, keywords);
      if (!builtIn?.partial?.(rule.constraints as never)) return [];
    }
    const words = [
      isConditional && 'in some cases,',
      isConverted && 'after conversion,',
      (onItems || isOnParts) && 'each value',
    ];
    return [asSentence([...words, rule.sentence()].filter(Boolean).join(' '))];
  });
  const mayBeNeeded = field.conditional && !field.optional;
  return [
    ...new Set([...(mayBeNeeded ? ['Whether it is required depends on the other arguments.'] : []), ...sentences]),
  ];
}

function keywordsOf(rule: Rule, shape: Shape): JsonSchema | undefined {
  const builtIn = rule.isBuiltIn ? BUILT_INS.get(rule.name) : undefined;
  const type = typeOf(shape);
  if (builtIn?.implies && builtIn.implies !== type) return undefined;
  // class-validator compares objects by identity or by a key that it does not record.
  if (rule.name === 'arrayUnique' && 'item' in shape && shape.item.kind !== 'scalar') return undefined;
  return builtIn?.keywords?.(rule.constraints as never, type);
}

function typeOf(shape: Shape): Implied | undefined {
  if (shape.kind === 'scalar') return shape.types.length === 1 ? shape.types[0] : undefined;
  if (shape.kind === 'date' || shape.kind === 'array') return shape.kind;
  if (shape.kind === 'tuple') return 'array';
  return ['any', 'set', 'choice', 'named', 'null'].includes(shape.kind) ? undefined : 'object';
}

function merge(schema: Draft, keywords: JsonSchema): void {
  for (const [keyword, value] of Object.entries(keywords)) {
    const held = schema[keyword];
    const tighter = TIGHTER[keyword];
    if (held === undefined || held === value || keyword === 'type') schema[keyword] = value;
    else if (tighter) schema[keyword] = tighter(held as number, value as number);
    else if (keyword === 'enum') schema.enum = (held as unknown[]).filter((one) => (value as unknown[]).includes(one));
    else schema.allOf = [...((schema.allOf as unknown[] | undefined) ?? []), { [keyword]: value }];
  }
}

function asSentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}${text.endsWith('.') ? '' : '.'}`;
}
