import type { JsonSchema } from '@countersign/core';
import { isObject, mapSubschemas } from '@countersign/core/internal';

/** Splits a schema into what goes `inside` another and what must join that one's `root`, so that each `$ref` resolves. */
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

  function visit(part: JsonSchema): JsonSchema {
    // A part with an `$id` is a document of its own, which moves whole.
    if (part !== schema && typeof part.$id === 'string') return part;
    const copy = mapSubschemas(part, visit);
    return typeof part.$ref === 'string' ? { ...copy, $ref: rebase(part.$ref) } : copy;
  }

  const { $schema, $id, $defs, definitions, ...inside } = visit(schema);
  const allDefs = refersToItself ? { ...($defs as object | undefined), [name]: inside } : $defs;
  const root = Object.entries({ $schema, $id, $defs: allDefs, definitions }).filter(([, value]) => value !== undefined);
  return {
    inside: (refersToItself ? { $ref: `#/$defs/${name}` } : inside) as JsonSchema,
    root: Object.fromEntries(root) as JsonSchema,
  };
}
