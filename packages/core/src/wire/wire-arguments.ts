import { isObject, type JsonObject } from '../json.js';

/** Encoders recurse, so one absurdly deep call would otherwise fail every later request of its session. */
const DEEPEST = 100;
const LONGEST_RAW = 2000;

/** A past call's arguments as the object that providers require. Other text is quoted, so the model sees its mistake. */
export function wireArguments(text: string): JsonObject {
  if (text.trim() === '') return {};
  const value = parse(text);
  if (isObject(value) && !isDeeperThan(DEEPEST, value)) return value as JsonObject;
  const shown = text.length > LONGEST_RAW ? `${text.slice(0, LONGEST_RAW)}…` : text;
  return { _raw: shown.replace(/\p{Surrogate}/gu, '\uFFFD') };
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
