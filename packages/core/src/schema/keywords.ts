import type { JsonSchema } from '../json.js';

/** What is known of a keyword, in drafts 4 to 2020-12. */
export interface Keyword {
  /**
   * The kind of its value. The keys of `named schemas` are data: a field may be called `type`. `values` are instances,
   * in which a `$ref` or a `title` means nothing.
   */
  readonly holds: 'schema' | 'schemas' | 'named schemas' | 'values' | 'names' | 'setting';
  /** What its schemas describe: the value itself, its fields, its items, or text in it. Definitions describe nothing. */
  readonly describes?: 'value' | 'fields' | 'items' | 'text';
  /** It constrains a value, and draft 2020-12 spells it so. `const` is read as an `enum` of one. */
  readonly validates?: true;
  /** Draft 7 ignores it. */
  readonly isAfterDraft7?: true;
}

const validates = true;
const isAfterDraft7 = true;

const GROUPS: readonly (readonly [names: string, keyword: Keyword])[] = [
  ['allOf anyOf oneOf', { holds: 'schemas', describes: 'value', validates }],
  ['not if then else', { holds: 'schema', describes: 'value', validates }],
  ['dependentSchemas', { holds: 'named schemas', describes: 'value', validates, isAfterDraft7 }],
  ['dependencies', { holds: 'named schemas', describes: 'value' }],

  ['properties patternProperties', { holds: 'named schemas', describes: 'fields', validates }],
  ['additionalProperties', { holds: 'schema', describes: 'fields', validates }],
  ['unevaluatedProperties', { holds: 'schema', describes: 'fields', validates, isAfterDraft7 }],

  ['prefixItems', { holds: 'schemas', describes: 'items', validates, isAfterDraft7 }],
  ['items contains', { holds: 'schema', describes: 'items', validates }],
  ['unevaluatedItems', { holds: 'schema', describes: 'items', validates, isAfterDraft7 }],
  ['additionalItems', { holds: 'schema', describes: 'items' }],

  ['propertyNames', { holds: 'schema', describes: 'text', validates }],
  ['contentSchema', { holds: 'schema', describes: 'text' }],
  ['$defs definitions', { holds: 'named schemas' }],

  ['enum', { holds: 'values', validates }],
  ['const default examples example', { holds: 'values' }],
  ['required', { holds: 'names', validates }],
  ['dependentRequired', { holds: 'names', validates, isAfterDraft7 }],
  ['type format pattern minLength maxLength', { holds: 'setting', validates }],
  ['minimum maximum exclusiveMinimum exclusiveMaximum multipleOf', { holds: 'setting', validates }],
  ['minItems maxItems uniqueItems minProperties maxProperties', { holds: 'setting', validates }],
  ['minContains maxContains', { holds: 'setting', validates, isAfterDraft7 }],
];

export const KEYWORDS: ReadonlyMap<string, Keyword> = new Map(
  GROUPS.flatMap(([names, keyword]) => names.split(' ').map((name) => [name, keyword] as const)),
);

export function holdsSchemas(keyword: string): boolean {
  const holds = KEYWORDS.get(keyword)?.holds;
  return holds === 'schema' || holds === 'schemas' || holds === 'named schemas';
}

/** Also true of an unknown keyword, such as OpenAPI's `components`, because a reference may point into it. */
export function mayHoldSchemas(keyword: string): boolean {
  return !KEYWORDS.has(keyword) || holdsSchemas(keyword);
}

/** Drafts 4 and 6 are read as draft 7. */
export function isDraft7(document: JsonSchema): boolean {
  return /\/draft-0[467]\//.test(String(document.$schema));
}
