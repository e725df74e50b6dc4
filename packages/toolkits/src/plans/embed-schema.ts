import type { JsonSchema } from '@countersign/core';
import { isObject, mapValues } from '@countersign/core/internal';

/** Keywords whose value is data, where a `$ref` means nothing. */
const DATA = new Set(['const', 'enum', 'default', 'examples']);
/** Keywords whose keys are names, which may be spelt like a keyword. */
const MAPS = new Set(['properties', 'patternProperties', 'dependentSchemas', 'dependencies', '$defs', 'definitions']);

/** Splits a schema into what goes `inside` another and what must join that one's `root`, so that each `$ref` holds. */
export function embedSchema(schema: JsonSchema): { inside: JsonSchema; root: JsonSchema } {
  let name = 'Step';
  while (isObject(schema.$defs) && name in schema.$defs) name += '_';
  const id = typeof schema.$id === 'string' ? schema.$id.replace(/#$/, '') : '';
  let refersToItself = false;

  function rebase(ref: string): string {
    const [address, pointer = ''] = ref.split('#');
    if (address !== '' && address !== id) return ref;
    // Anchors and definitions are found at the root as they are.
    if (/^([^/]|\/(\$defs|definitions)\/)/.test(pointer)) return ref;
    refersToItself = true;
    return `${address}#/$defs/${name}${pointer}`;
  }

  function visit(part: unknown): unknown {
    if (Array.isArray(part)) return part.map(visit);
    // A part with an `$id` is a document of its own, which moves whole.
    if (!isObject(part) || (part !== schema && typeof part.$id === 'string')) return part;
    return mapValues(part, (value, keyword) => {
      if (keyword === '$ref' && typeof value === 'string') return rebase(value);
      if (DATA.has(keyword)) return value;
      return MAPS.has(keyword) && isObject(value) ? mapValues(value, visit) : visit(value);
    });
  }

  const { $schema, $id, $defs, definitions, ...inside } = visit(schema) as Record<string, unknown>;
  const allDefs = refersToItself ? { ...($defs as object | undefined), [name]: inside } : $defs;
  const root = Object.entries({ $schema, $id, $defs: allDefs, definitions }).filter(([, value]) => value !== undefined);
  return {
    inside: (refersToItself ? { $ref: `#/$defs/${name}` } : inside) as JsonSchema,
    root: Object.fromEntries(root) as JsonSchema,
  };
}
