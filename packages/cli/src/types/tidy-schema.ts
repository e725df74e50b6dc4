import { mapSubschemas } from '@countersign/core/internal';
import type { Definition } from './generate-schema.js';

/** Writes the library's draft 7 as 2020-12, with the root and whatever is used once in place. */
export function tidySchema(
  { definitions, $schema: _, ...top }: Definition,
  shorten = (name: string): string => name,
): Definition {
  const known = (definitions ?? {}) as Record<string, Definition>;
  const rootName = nameIn(top);
  const uses = countUses(top, known);
  const $defs: Record<string, Definition> = {};
  const keys = new Map<string, string>();

  function keyOf(name: string): string {
    if (keys.has(name)) return keys.get(name)!;
    const plain =
      shorten(name)
        .replace(/\W+/g, '_')
        .replace(/^_+|_+$/g, '')
        .slice(0, 60) || 'Type';
    let key = plain;
    for (let count = 2; [...keys.values()].includes(key); count += 1) key = `${plain}${count}`;
    keys.set(name, key);
    $defs[key] = tidy(known[name]!);
    return key;
  }

  function tidy(schema: Definition): Definition {
    const name = nameIn(schema);
    if (name === undefined) return modernise(mapSubschemas(schema, tidy));
    const { $ref: _, ...notes } = schema;
    if (name === rootName) return { $ref: '#', ...notes };
    const target = known[name]!;
    const isShared = uses.get(name)! > 1 && !('enum' in target || 'const' in target);
    return isShared ? { $ref: `#/$defs/${keyOf(name)}`, ...notes } : tidy({ ...target, ...notes });
  }

  const { $ref: __, ...notes } = top;
  const root = tidy(rootName === undefined ? top : { ...known[rootName], ...notes });
  return keys.size > 0 ? { ...root, $defs } : root;
}

function nameIn({ $ref }: Definition): string | undefined {
  return typeof $ref === 'string' ? decodeURIComponent($ref.slice('#/definitions/'.length)) : undefined;
}

function countUses(top: Definition, known: Record<string, Definition>): Map<string, number> {
  const uses = new Map<string, number>();
  const visit = (schema: Definition): Definition => {
    const name = nameIn(schema);
    if (name === undefined) return mapSubschemas(schema, visit);
    uses.set(name, (uses.get(name) ?? 0) + 1);
    return uses.get(name) === 1 ? visit(known[name]!) : schema;
  };
  visit(top);
  return uses;
}

function modernise(schema: Definition): Definition {
  if (schema.type === 'object') return { ...schema, additionalProperties: schema.additionalProperties ?? false };
  if (!Array.isArray(schema.items)) return schema;
  const { items, additionalItems, ...rest } = schema;
  return { ...rest, prefixItems: items, ...(additionalItems !== undefined && { items: additionalItems }) };
}
