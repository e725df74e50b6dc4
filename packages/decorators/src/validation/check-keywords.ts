import type { JsonSchema, JsonValue } from '@countersign/core';
import { createValueChecker } from '@countersign/core/internal';

type Check = (value: unknown) => string[];

const WORDING = ['description', 'title', 'default', 'examples'];

const checks = new WeakMap<JsonSchema, Check>();

/** What is wrong with a value by the literals and the JSDoc tags of its type. */
export function checkKeywords(keywords: JsonSchema, value: unknown): string[] {
  if (!checks.has(keywords)) checks.set(keywords, compile(keywords));
  return checks.get(keywords)!(value);
}

function compile(keywords: JsonSchema): Check {
  if (Object.keys(keywords).every((keyword) => WORDING.includes(keyword))) return () => [];
  const check = createValueChecker(keywords);
  return (value) => check(value as JsonValue).map(({ message }) => message);
}
