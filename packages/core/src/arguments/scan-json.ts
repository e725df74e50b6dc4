import type { Limits } from '../limits.js';
import { exactNumber, JSON_NUMBER } from './numbers.js';

/** A number that `JSON.parse` would round, or a whole one that is not written as plain digits. */
export interface OddNumber {
  readonly start: number;
  readonly end: number;
  readonly value: number | undefined;
}

export interface Scan {
  readonly keys: number;
  readonly oddNumbers: readonly OddNumber[];
  readonly unfinished: boolean;
  /** Where the first top-level object or array ends. */
  readonly firstEnd: number | undefined;
}

const codeOf = (character: string): number => character.charCodeAt(0);
const QUOTE = codeOf('"');
const BACKSLASH = codeOf('\\');
const COLON = codeOf(':');
const MINUS = codeOf('-');
const PLUS = codeOf('+');
const POINT = codeOf('.');
const ZERO = codeOf('0');
const NINE = codeOf('9');
const LOWER_E = codeOf('e');
const UPPER_E = codeOf('E');
const OPEN_OBJECT = codeOf('{');
const CLOSE_OBJECT = codeOf('}');
const OPEN_ARRAY = codeOf('[');
const CLOSE_ARRAY = codeOf(']');

/** Any decimal of up to 15 digits survives a double. */
const SAFE_LENGTH = 15;

export const tooDeep = ({ argumentDepth }: Limits): string =>
  `nested deeper than ${argumentDepth} levels; send a flatter value`;

export const tooLarge = ({ argumentBytes }: Limits): string =>
  `larger than ${argumentBytes} bytes; send less, or split the work over several calls`;

export function exceedsBytes(text: string, { argumentBytes }: Limits): boolean {
  if (text.length * 3 <= argumentBytes) return false;
  return text.length > argumentBytes || Buffer.byteLength(text) > argumentBytes;
}

/** The index of the quote that closes the string opened at `start`, or -1. */
export function closingQuote(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at !== -1; at = text.indexOf('"', at + 1)) {
    let before = at - 1;
    while (text.charCodeAt(before) === BACKSLASH) before--;
    if ((at - before) % 2 === 1) return at;
  }
  return -1;
}

/** One pass that builds nothing, so that text past a limit is refused before it is parsed. A string is the refusal. */
export function scanJson(text: string, limits: Limits, outerDepth: number): Scan | string {
  const oddNumbers: OddNumber[] = [];
  const outerKeys: number[] = [];
  let keys = 0;
  let keysHere = 0;
  let firstEnd: number | undefined;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) {
      at = closingQuote(text, at);
      if (at === -1) return { keys, oddNumbers, firstEnd, unfinished: true };
    } else if (code === COLON) {
      keys++;
      if (++keysHere > limits.argumentKeys) return `more than ${limits.argumentKeys} keys in one object; send fewer`;
    } else if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
      if (outerKeys.push(keysHere) + outerDepth > limits.argumentDepth) return tooDeep(limits);
      keysHere = 0;
    } else if (code === CLOSE_OBJECT || code === CLOSE_ARRAY) {
      keysHere = outerKeys.pop() ?? 0;
      if (outerKeys.length === 0) firstEnd ??= at + 1;
    } else if (code === MINUS || (code >= ZERO && code <= NINE)) {
      at = scanNumber(text, at, oddNumbers) - 1;
    }
  }
  return { keys, oddNumbers, firstEnd, unfinished: outerKeys.length > 0 };
}

function scanNumber(text: string, start: number, oddNumbers: OddNumber[]): number {
  let end = start + 1;
  let hasPoint = false;
  let hasExponent = false;
  for (; end < text.length; end++) {
    const code = text.charCodeAt(end);
    if (code >= ZERO && code <= NINE) continue;
    if (code === POINT) hasPoint = true;
    else if (code === LOWER_E || code === UPPER_E || code === PLUS || code === MINUS) hasExponent = true;
    else break;
  }
  const mayBeWhole = text.charCodeAt(end - 1) === ZERO && (hasPoint || text.startsWith('-0', start));
  if (end - start <= SAFE_LENGTH && !hasExponent && !mayBeWhole) return end;

  const written = text.slice(start, end);
  if (!JSON_NUMBER.test(written)) return end;
  const value = exactNumber(written);
  if (value === undefined || (Number.isInteger(value) && String(value) !== written)) {
    oddNumbers.push({ start, end, value });
  }
  return end;
}
