import type { JsonValue } from '../json.js';
import type { CompiledSchema } from './compiled-schema.js';
import type { Rule } from './extract-rules.js';
import { leafBranches } from './narrow-union.js';

const MAX_TEXT_CHARS = 400;

/** Each is applied on top of those before it. */
const CLEANINGS: readonly (readonly [clean: (text: string) => string, hint: string])[] = [
  [(text) => text.replace(/(?!\s)\p{C}|\ufeff/gu, ''), 'remove the invisible characters'],
  [(text) => text.trim(), 'remove the white space around it'],
  [(text) => text.replace(/\s+/g, ' '), 'use single plain spaces'],
  [(text) => text.normalize('NFC'), 'write each accented letter as one character (Unicode NFC)'],
  [(text) => text.normalize('NFKC'), 'use plain letters and digits, not full-width or styled ones'],
  [(text) => text.replace(/[\u2010-\u2015\u2212]/g, '-'), 'use a plain hyphen'],
  [(text) => text.replace(/^["'“‘](.*)["'”’]$/, '$1'), 'remove the quotes inside the string'],
  [(text) => text.replace(/[.,;!。]$/, ''), 'remove the punctuation at its end'],
  [(text) => text.replace(/\d\d:\d\d:\d\d(?:\.\d+)?$/, '$&Z'), 'add the time zone'],
];

/**
 * Why a string that looks right does not fit: the sender cannot see the difference, and would send it again.
 * It never quotes the value.
 */
export function spellingHint(schema: CompiledSchema, rules: readonly Rule[], value: JsonValue): string | undefined {
  if (typeof value !== 'string' || value.length > MAX_TEXT_CHARS) return undefined;
  const parts = leafBranches(schema, rules).flatMap((rule) => schema.flatten(rule));
  const allowed = parts.flatMap((part) => part.enum ?? []).filter((entry) => typeof entry === 'string');
  const isListed = (text: string): boolean => allowed.some((entry) => entry.toLowerCase() === text.toLowerCase());
  if (isListed(value)) return allowed.includes(value) ? undefined : 'letter case matters';

  const hints: string[] = [];
  let text = value;
  for (const [clean, hint] of CLEANINGS) {
    const cleaned = clean(text);
    if (cleaned === text) continue;
    text = cleaned;
    hints.push(hint);
    // Any shorter text would satisfy a length, and that says nothing about its spelling.
    if (parts.some(({ maxLength = Infinity }) => value.length > maxLength)) continue;
    if (isListed(text) || rules.some((rule) => schema.fits(rule, text))) return hints.join(', and ');
  }
  if (allowed.length > 0 && /\p{sc=Latin}/u.test(value) && /[\p{sc=Cyrillic}\p{sc=Greek}]/u.test(value)) {
    return 'it mixes Latin letters with Cyrillic or Greek ones';
  }
  const hasShape = parts.some((part) => part.format ?? part.pattern);
  return hasShape && /(?![0-9])\p{Nd}/u.test(value) ? 'write it with the digits 0-9' : undefined;
}

export const withHint = (message: string, hint: string | undefined): string => (hint ? `${message}; ${hint}` : message);
