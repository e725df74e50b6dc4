import { ToolError, type JsonObject, type JsonValue } from '@countersign/core';
import { shorten } from '@countersign/core/internal';
import { follow, pointerTo } from './pointer.js';
import type { Handle } from './reference.js';

/** Kept free for the fields around a page's value. */
const FRAME_CHARS = 150;

type Member = readonly [key: string, value: JsonValue];

interface Page {
  /** The index of its first item, key or character. */
  readonly from: number;
  readonly value: JsonValue;
}

/** One page of the value that a handle names, as JSON of at most `maxChars`. */
export function readPage(root: JsonValue, handle: Handle, page: number, maxChars: number): JsonObject {
  const whole = follow(root, handle.pointer);
  if (whole === null || (typeof whole !== 'object' && typeof whole !== 'string')) {
    return { page: 1, pages: 1, value: pick([whole], page) };
  }
  const room = maxChars - FRAME_CHARS;
  const pages = typeof whole === 'string' ? pagesOfText(whole, room) : pagesOfMembers(whole, handle, room);
  const total = typeof whole === 'string' || Array.isArray(whole) ? whole.length : Object.keys(whole).length;
  const { from, value } = pick(pages, page);
  return { page, pages: pages.length, total, from, value };
}

function pick<T>(pages: readonly T[], page: number): T {
  if (page > pages.length) throw new ToolError(`There is no page ${page}. The last page is ${pages.length}.`);
  return pages[page - 1]!;
}

function pagesOfText(text: string, room: number): Page[] {
  const pages: Page[] = [];
  for (let from = 0; from < text.length || pages.length === 0;) {
    let value = text.slice(from, from + room);
    // Escapes make the JSON longer than the text, by up to six times.
    for (let size; (size = JSON.stringify(value).length) > room;) {
      value = value.slice(0, Math.floor((value.length * room) / size));
    }
    if (from + value.length < text.length && /[\ud800-\udbff]$/.test(value)) value = value.slice(0, -1);
    pages.push({ from, value });
    from += value.length;
  }
  return pages;
}

function pagesOfMembers(whole: JsonObject | JsonValue[], { id, pointer }: Handle, room: number): Page[] {
  const isList = Array.isArray(whole);
  const sizeOf = ([key, value]: Member): number =>
    JSON.stringify(value).length + 1 + (isList ? 0 : JSON.stringify(key).length + 1);
  const groups = [{ from: 0, size: 0, members: [] as Member[] }];

  for (const [index, original] of Object.entries(whole).entries()) {
    const [key] = original;
    let member: Member = original;
    let size = sizeOf(member);
    if (size > room) size = sizeOf((member = [key, `${id}#${pointerTo(pointer, key)}`]));
    if (size > room) size = sizeOf((member = [shorten(key, 100), '… left out: its key is too long']));
    if (groups.at(-1)!.size + size > room) groups.push({ from: index, size: 0, members: [] });
    const group = groups.at(-1)!;
    group.members.push(member);
    group.size += size;
  }
  return groups.map(({ from, members }) => ({
    from,
    value: isList ? members.map(([, value]) => value) : Object.fromEntries(members),
  }));
}
