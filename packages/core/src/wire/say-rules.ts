import type { Schema } from '../schema/walk.js';

/** `%` stands for the setting. A rule with no phrase is quoted as JSON Schema, which models read well. */
const PHRASES = new Map(
  Object.entries({
    minimum: 'At least %.',
    maximum: 'At most %.',
    exclusiveMinimum: 'Greater than %.',
    exclusiveMaximum: 'Less than %.',
    multipleOf: 'A multiple of %.',
    minLength: 'Minimum length: %.',
    maxLength: 'Maximum length: %.',
    minItems: 'Minimum number of items: %.',
    maxItems: 'Maximum number of items: %.',
    uniqueItems: 'Items must be unique.',
    pattern: 'Must match /%/.',
    format: 'Format: %.',
    default: 'Default: %.',
    examples: 'Examples: %.',
    example: 'Example: %.',
    deprecated: 'Deprecated.',
    prefixItems: 'The items are, in order: %.',
    anyOf: 'Must match at least one of: %.',
    oneOf: 'Must match exactly one of: %.',
    not: 'Must not match: %.',
  }),
);

const UNQUOTED = new Set(['pattern', 'format']);
const FLAGS = new Set(['uniqueItems', 'deprecated']);

/** Adds rules that are left off the wire to a schema's description. */
export function sayRules(schema: Schema, rules: Schema): Schema {
  const entries = Object.entries(rules).filter(([keyword, setting]) => !FLAGS.has(keyword) || setting === true);
  const sentences = entries.flatMap(([keyword, setting]) => {
    const shown = UNQUOTED.has(keyword) ? String(setting) : JSON.stringify(setting);
    return PHRASES.get(keyword)?.replace('%', () => shown) ?? [];
  });
  const others = entries.filter(([keyword]) => !PHRASES.has(keyword));
  if (others.length > 0) sentences.push(`Must also match: ${JSON.stringify(Object.fromEntries(others))}.`);
  return say(schema, sentences.join(' '));
}

export function say(schema: Schema, text: string): Schema {
  if (text === '') return schema;
  return { ...schema, description: schema.description ? `${String(schema.description)}\n${text}` : text };
}
