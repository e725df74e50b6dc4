import type { Path } from './format-path.js';
import { canonicalNumber } from './numbers.js';
import { closingQuote } from './scan-json.js';

interface Frame {
  /** Absent in an array. */
  readonly members: Map<string, string> | undefined;
  items: string;
  /** The index or key being read; undefined while an object waits for a key. */
  key: string | number | undefined;
}

const arrayFrame = (): Frame => ({ members: undefined, items: '', key: 0 });

/** Equal up to key order and whitespace, without rounding a number. Text that is not JSON compares as text. */
export function sameArguments(a: string, b: string): boolean {
  if (a === b) return true;
  const [left, right] = [a.trim(), b.trim()];
  if (!isJson(left) || !isJson(right)) return false;
  const canonical = canonicalText(left);
  return typeof canonical === 'string' && canonical === canonicalText(right);
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/**
 * One spelling for valid JSON text, or the path of a key that is given twice with different values.
 * It keeps its own stack, as the text may be nested to any depth.
 */
export function canonicalText(json: string): string | Path {
  const root = arrayFrame();
  const open: Frame[] = [];
  const tokens = /[{}[\]"]|[\w.+-]+/g;
  for (let match = tokens.exec(json); match; match = tokens.exec(json)) {
    const [token] = match;
    let frame = open.at(-1) ?? root;
    let value: string;
    if (token === '{' || token === '[') {
      open.push(token === '{' ? { members: new Map(), items: '', key: undefined } : arrayFrame());
      continue;
    } else if (token === '}' || token === ']') {
      value = close(frame);
      open.pop();
      frame = open.at(-1) ?? root;
    } else if (token === '"') {
      tokens.lastIndex = closingQuote(json, match.index) + 1;
      const text = JSON.parse(json.slice(match.index, tokens.lastIndex)) as string;
      if (frame.key === undefined) {
        frame.key = text;
        continue;
      }
      value = JSON.stringify(text);
    } else {
      value = /^[tfn]/.test(token) ? token : canonicalNumber(token);
    }
    if (!add(frame, value)) return open.map(({ key }) => key ?? '');
  }
  return root.items;
}

function add(frame: Frame, value: string): boolean {
  if (!frame.members) {
    frame.items += `${value},`;
    frame.key = Number(frame.key) + 1;
    return true;
  }
  const key = String(frame.key);
  if ((frame.members.get(key) ?? value) !== value) return false;
  frame.members.set(key, value);
  frame.key = undefined;
  return true;
}

// Appending, unlike join(), does not copy the inner text again at each level.
function close({ members, items }: Frame): string {
  if (!members) return `[${items}]`;
  let text = '';
  for (const key of [...members.keys()].sort()) text += `${JSON.stringify(key)}:${members.get(key)},`;
  return `{${text}}`;
}
