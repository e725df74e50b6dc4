import type { JsonSchema, JsonValue, ToolSpec } from '@countersign/core';
import { branchesOf, isObject } from '@countersign/core/internal';
import type { Path } from '../log/log-event.js';

const membersOf = (value: unknown): [string, JsonValue][] =>
  typeof value === 'object' && value ? Object.entries(value) : [];

/** Where an input holds a field marked by `sensitive` or `x-sensitive`. Logged, so hiding needs no tool. */
export function sensitivePaths({ inputSchema, sensitive = [] }: ToolSpec, input: JsonValue): Path[] {
  const found: Path[] = [];
  function visit(value: JsonValue, schemas: JsonSchema[], path: Path, dotted: string): void {
    const branches = schemas.flatMap((schema) => [...branchesOf(schema, inputSchema)]);
    if (sensitive.includes(dotted) || branches.some((branch) => branch['x-sensitive'] === true))
      return void found.push(path);
    for (const [key, member] of membersOf(value)) {
      const inner = branches.flatMap((branch) =>
        Array.isArray(value)
          ? [branch.items, branch.prefixItems].flat()
          : [branch.properties?.[key] ?? branch.additionalProperties],
      );
      const name = Array.isArray(value) ? dotted : `${dotted}${dotted && '.'}${key}`;
      visit(member, inner.filter(isObject), [...path, key], name);
    }
  }
  visit(input, [inputSchema], [], '');
  return found;
}
