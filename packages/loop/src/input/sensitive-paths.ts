import type { JsonObject, JsonSchema, JsonValue, ToolSpec } from '@countersign/core';
import { fieldNamesOf, findMarks, isObject, type MarkedPlace } from '@countersign/core/internal';
import type { Path } from '../log/log-event.js';

const marks = new WeakMap<JsonSchema, MarkedPlace>();

/** Where an input holds a field marked by `sensitive` or `x-sensitive`. Logged, so hiding needs no tool. */
export function sensitivePaths(spec: ToolSpec, input: JsonValue, args: JsonObject): Path[] {
  const found = markedIn(spec, input);
  const kept = new Set(found.map((path) => JSON.stringify(path)));
  const moved = markedIn(spec, args).filter((path) => !kept.has(JSON.stringify(path)));
  if (moved.length === 0 || !isObject(input)) return found;
  // A transform has taken a marked value from its place. It may now be anywhere that the schema does not describe.
  const declared = fieldNamesOf(spec.inputSchema);
  const reshaped = new Set(moved.map(([field]) => field));
  const suspects = Object.keys(input).filter((field) => reshaped.has(field) || !declared.includes(field));
  return [...found, ...suspects.map((field) => [field])];
}

function markedIn({ inputSchema, sensitive = [] }: ToolSpec, input: JsonValue): Path[] {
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
