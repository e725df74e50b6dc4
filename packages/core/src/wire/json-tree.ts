import { closingQuote } from '../arguments/scan-json.js';

/** JSON as it was written: a scalar is its own text, and an object keeps a key that comes twice. */
export type JsonTree = string | JsonTree[] | { readonly members: readonly Member[] };
export type Member = readonly [key: string, value: JsonTree];

const MAX_DEPTH = 500;
const BETWEEN_TOKENS = /[\s,:]*/y;
const BARE_SCALAR = /[^\s,\]}]+/y;

/** Undefined for text that is not one whole JSON value, or is too deep to walk. */
export function readTree(text: string): JsonTree | undefined {
  let at = 0;

  function pass(pattern: RegExp): void {
    pattern.lastIndex = at;
    pattern.test(text);
    at = pattern.lastIndex;
  }

  function closes(): boolean {
    pass(BETWEEN_TOKENS);
    if (text[at] !== ']' && text[at] !== '}') return false;
    at++;
    return true;
  }

  function read(depth: number): JsonTree {
    if (depth > MAX_DEPTH) throw new RangeError('Too deep.');
    pass(BETWEEN_TOKENS);
    const start = at;
    if (text[start] === '[') {
      const items: JsonTree[] = [];
      for (at++; !closes();) items.push(read(depth + 1));
      return items;
    }
    if (text[start] === '{') {
      const members: Member[] = [];
      for (at++; !closes();) members.push([JSON.parse(read(depth) as string) as string, read(depth + 1)]);
      return { members };
    }
    if (text[start] === '"') at = closingQuote(text, start) + 1;
    else pass(BARE_SCALAR);
    return text.slice(start, at);
  }

  try {
    // The engine checks the syntax, so the walk can trust it.
    JSON.parse(text);
    return read(0);
  } catch {
    return undefined;
  }
}

export function writeTree(tree: JsonTree): string {
  if (typeof tree === 'string') return tree;
  if (Array.isArray(tree)) return `[${tree.map(writeTree).join(',')}]`;
  return `{${tree.members.map(([key, value]) => `${JSON.stringify(key)}:${writeTree(value)}`).join(',')}}`;
}
