import { parseJson, type Parsed } from './parse-json.js';
import { exceedsBytes, tooLarge } from './scan-json.js';
import type { Issue, ReadOptions, Repair } from './types.js';

const FENCE = '```';
const OPENING_FENCE = /^```(?:json)?/i;

/** Parses the text as a whole, undoing the wrappings that models put around it. */
export function parseArguments(sent: string, { limits, repair }: ReadOptions, repairs: Repair[]): Parsed | Issue {
  if (exceedsBytes(sent, limits)) return { path: '', message: tooLarge(limits) };
  // trim() also takes a byte-order mark.
  let text = sent.trim();
  if (!repair) return parseJson(text, limits);

  if (text.length >= 2 * FENCE.length && text.startsWith(FENCE) && text.endsWith(FENCE)) {
    text = text.slice(0, -FENCE.length).replace(OPENING_FENCE, '').trim();
    repairs.push({ path: '', message: 'removed a code fence' });
  }
  if (text.startsWith('"')) {
    const outer = parseJson(text, limits);
    const inner = 'value' in outer && typeof outer.value === 'string' ? outer.value.trim() : undefined;
    if (inner === undefined || !(inner === '' || inner.startsWith('{'))) return outer;
    text = inner;
    repairs.push({ path: '', message: 'decoded JSON that was encoded twice' });
  }
  if (text === '' || text === 'null') {
    repairs.push({ path: '', message: `read ${text || 'empty text'} as no arguments` });
    return { value: {} };
  }
  return parseJson(text, limits);
}
