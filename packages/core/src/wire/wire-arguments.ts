import { exactNumber, JSON_NUMBER } from '../arguments/numbers.js';
import { isObject, type JsonObject } from '../json.js';
import { readTree, writeTree, type JsonTree } from './json-tree.js';

/** Encoders recurse, so one absurdly deep call would otherwise fail every later request of its session. */
const MAX_DEPTH = 100;
const MAX_RAW_CHARS = 2000;
const MAY_HOLD_LONG_NUMBER = /[\d.]{16}|\d[eE][+-]?\d/;

/** A past call's arguments as the object that providers require. Other text is quoted, so the model sees its mistake. */
export function wireArguments(text: string): JsonObject {
  if (text.trim() === '') return {};
  const value = parse(text);
  if (isObject(value) && !isDeeperThan(MAX_DEPTH, value)) {
    return (
      MAY_HOLD_LONG_NUMBER.test(text) ? parse(writeTree(quoteLongNumbers(readTree(text) ?? text))) : value
    ) as JsonObject;
  }
  const shown = text.length > MAX_RAW_CHARS ? `${text.slice(0, MAX_RAW_CHARS)}…` : text;
  return { _raw: shown.replace(/\p{Surrogate}/gu, '\uFFFD') };
}

/** A provider's package takes parsed values. Shown a rounded id, the model would use it in its next call. */
function quoteLongNumbers(tree: JsonTree): JsonTree {
  if (typeof tree === 'string') return JSON_NUMBER.test(tree) && exactNumber(tree) === undefined ? `"${tree}"` : tree;
  if (Array.isArray(tree)) return tree.map(quoteLongNumbers);
  return { members: tree.members.map(([key, member]) => [key, quoteLongNumbers(member)]) };
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((member) => isDeeperThan(levels - 1, member));
}
