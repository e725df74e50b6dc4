import type { JsonSchema, JsonValue, ToolSpec } from '@countersign/core';
import { findMarks, type MarkedPlace } from '@countersign/core/internal';
import type { Path } from '../log/log-event.js';

const marks = new WeakMap<JsonSchema, MarkedPlace>();

/** Where an input holds a field marked by `sensitive` or `x-sensitive`. Logged, so hiding needs no tool. */
export function sensitivePaths({ inputSchema, sensitive = [] }: ToolSpec, input: JsonValue): Path[] {
  const found: Path[] = [];
  function visit(value: JsonValue, place: MarkedPlace | undefined, path: Path, dotted: string): void {
    if (place?.isMarked || sensitive.includes(dotted)) return void found.push(path);
    if (typeof value !== 'object' || value === null) return;
    for (const [key, member] of Object.entries(value)) {
      if (Array.isArray(value)) visit(member, place?.member(Number(key)), [...path, key], dotted);
      else visit(member, place?.member(key), [...path, key], `${dotted}${dotted && '.'}${key}`);
    }
  }
  if (!marks.has(inputSchema)) marks.set(inputSchema, findMarks(inputSchema, 'x-sensitive'));
  visit(input, marks.get(inputSchema), [], '');
  return found;
}
