// The arguments are never parsed here. Only the handles are replaced, so validation still sees every digit,
// every repeated key and every syntax error that was sent.
import { ToolError, type JsonValue, type ToolContext } from '@countersign/core';
import { follow } from './pointer.js';
import { loadReference, parseHandle } from './reference.js';

/** Bounds the work that a few handles can cause. The runtime's own, lower, limit on arguments applies afterwards. */
const MAX_EXPANDED_CHARS = 16 * 1024 * 1024;
const BEFORE_COLON = /\s*:/y;
/** What may stand before arguments that were sent as one string. */
const LEADING_TEXT = /^\s*(?:```(?:json)?\s*)?$/i;

/** Replaces each string that is a handle, and nothing but a handle, by the JSON that it stands for. */
export async function expandHandles(text: string, ctx: ToolContext, mayUnwrap = true): Promise<string> {
  const loaded = new Map<string, JsonValue>();
  let expanded = '';
  let copied = 0;
  let isFirst = mayUnwrap;

  for (const [start, end] of stringsIn(text)) {
    const isWhole = isFirst && LEADING_TEXT.test(text.slice(0, start));
    isFirst = false;
    BEFORE_COLON.lastIndex = end;
    const mayBeHandle = text.startsWith('csref_', start + 1) || text.slice(start, start + 7).includes('\\');
    if (!(isWhole || mayBeHandle) || BEFORE_COLON.test(text)) continue;
    const content = decode(text.slice(start, end));
    const handle = parseHandle(content);

    let value: JsonValue;
    if (handle) {
      if (!loaded.has(handle.id)) loaded.set(handle.id, await loadReference(ctx, handle.id));
      value = follow(loaded.get(handle.id)!, handle.pointer);
    } else if (isWhole && content.trimStart().startsWith('{')) {
      // The runtime repairs arguments that were encoded twice, and would hand the tool a handle as text.
      value = await expandHandles(content, ctx, false);
    } else continue;

    // The spaces keep a number from joining its neighbour in text that is not JSON.
    expanded += `${text.slice(copied, start)} ${JSON.stringify(value)} `;
    copied = end;
    if (expanded.length > MAX_EXPANDED_CHARS) {
      throw new ToolError('The references are too large for one call. Send a part of one, with # and a JSON pointer.');
    }
  }
  return expanded + text.slice(copied);
}

/** Where each string starts and ends, with its quotes. */
function* stringsIn(text: string): Generator<[start: number, end: number]> {
  for (let start = text.indexOf('"'); start !== -1;) {
    let at = start + 1;
    while (at < text.length && text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
    if (at >= text.length) return;
    yield [start, at + 1];
    start = text.indexOf('"', at + 1);
  }
}

/** A malformed string counts as empty, so it is left for the runtime to refuse. */
function decode(token: string): string {
  try {
    return JSON.parse(token) as string;
  } catch {
    return '';
  }
}
