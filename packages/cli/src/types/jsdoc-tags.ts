import type ts from 'typescript';

type Check = [test: (value: unknown) => boolean, expected: string];

const NUMBER: Check = [(value) => typeof value === 'number', 'a number'];
const COUNT: Check = [(value) => Number.isInteger(value) && (value as number) >= 0, 'a whole number'];
const LIST: Check = [Array.isArray, 'a JSON array'];
const TEXT: Check = [(value) => typeof value === 'string', 'text'];
const ANY: Check = [() => true, 'JSON'];
const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];

/** Any other tag is prose. */
const KEYWORDS: Record<string, Check> = {
  minimum: NUMBER,
  maximum: NUMBER,
  exclusiveMinimum: NUMBER,
  exclusiveMaximum: NUMBER,
  multipleOf: NUMBER,
  minLength: COUNT,
  maxLength: COUNT,
  minItems: COUNT,
  maxItems: COUNT,
  minProperties: COUNT,
  maxProperties: COUNT,
  uniqueItems: [(value) => typeof value === 'boolean', 'true or false'],
  pattern: [isPattern, 'a regular expression'],
  format: TEXT,
  title: TEXT,
  description: TEXT,
  examples: LIST,
  default: ANY,
  type: [(value) => TYPES.includes(value as string), `one of ${TYPES.join(', ')}`],
};
/** The library's other rules. To pass over one would leave the schema looser than its author thinks. */
const LEFT_TO_TYPES = /^(enum|nullable|items|contains|additionalProperties|\$ref)($|\.)/;
const TEXTUAL = ['pattern', 'format', 'title', 'description'];

export interface Tags {
  readonly own: Record<string, unknown>;
  /** From `@items.minimum 1` and the like. */
  readonly items: Record<string, unknown>;
  readonly isIgnored: boolean;
}

/**
 * Reads tags as data. The library's own reader loads the module in `@default require('./x')`, and keeps a
 * misspelt number as text.
 */
export function readTags(tags: readonly ts.JSDocTagInfo[], refuse: (message: string) => never): Tags {
  const found = { own: {} as Tags['own'], items: {} as Tags['items'], isIgnored: false };
  for (const tag of tags) {
    const rest = (tag.text ?? []).map(({ text }) => text).join('');
    const whole = `${tag.name}${/^(items|TJS)$/.test(tag.name) && /^[.-]/.test(rest) ? '' : ' '}${rest}`;
    const [, items, keyword = '', text = ''] = /^(?:TJS-)?(items\.)?(\S+)\s*(.*?)\s*$/s.exec(whole) ?? [];
    found.isIgnored ||= keyword === 'ignore';
    if (LEFT_TO_TYPES.test(keyword)) refuse(`@${keyword} is not supported. Say it in the type, and remove the tag.`);
    // A plain @type is JSDoc's own, and holds a TypeScript type.
    if (!Object.hasOwn(KEYWORDS, keyword) || (tag.name === 'type' && !TYPES.includes(text))) continue;
    if (/^require\(['"]/.test(text)) refuse(`@${keyword} cannot load a module. Write the value in place, as JSON.`);
    const value = TEXTUAL.includes(keyword) ? text : parse(text || (keyword === 'uniqueItems' ? 'true' : '""'));
    const [test, expected] = KEYWORDS[keyword]!;
    if (!test(value)) refuse(`@${keyword} must be ${expected}, not "${text}". Put any prose before the tags.`);
    found[items ? 'items' : 'own'][keyword] = value;
  }
  return found;
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return /^'.*'$/s.test(text) ? text.slice(1, -1) : text;
  }
}

function isPattern(value: unknown): boolean {
  try {
    return Boolean(new RegExp(value as string, 'u'));
  } catch {
    return false;
  }
}
