import { subschemasOf, type Schema } from './walk.js';

const NO_ID = 'schema://root/';

export type RefResolver = (from: object, keyword: '$ref' | '$dynamicRef', ref: unknown) => unknown;

/** Finds the target of a reference, by pointer, `$id` or anchor, in this document only. */
export function createRefResolver(root: Schema): RefResolver {
  const bases = new Map<object, string>();
  const targets = new Map<string, unknown>([[NO_ID, root]]);
  const dynamicAnchors = new Map<unknown, object[]>();

  function index(schema: Schema, outer: string): void {
    const [base, fragment] = typeof schema.$id === 'string' ? locate(schema.$id, outer) : [outer, ''];
    bases.set(schema, base);
    if (!targets.has(base)) targets.set(base, schema);
    for (const anchor of [fragment, schema.$anchor, schema.$dynamicAnchor]) {
      if (anchor) targets.set(`${base}#${String(anchor)}`, schema);
    }
    const { $dynamicAnchor: name } = schema;
    if (name) dynamicAnchors.set(name, [...(dynamicAnchors.get(name) ?? []), schema]);
    for (const inner of subschemasOf(schema)) index(inner, base);
  }

  return (from, keyword, ref) => {
    if (bases.size === 0) index(root, NO_ID);
    const [base, fragment] = locate(String(ref), bases.get(from) ?? NO_ID);
    const byPointer = fragment === '' || fragment.startsWith('/');
    const target = byPointer ? follow(targets.get(base), fragment) : targets.get(`${base}#${fragment}`);
    if (target === undefined) {
      throw new Error(`${keyword} ${JSON.stringify(ref)} is not in the schema, and is never fetched. Put it in $defs.`);
    }
    const rivals = dynamicAnchors.get(fragment) ?? [];
    if (keyword === '$ref' || rivals.length < 2 || !rivals.includes(target as object)) return target;
    const outermost = rivals.find((rival) => bases.get(rival) === bases.get(root));
    if (outermost) return outermost;
    throw new Error(`$dynamicRef ${JSON.stringify(ref)} has several possible targets. Use $ref.`);
  };
}

function locate(reference: string, base: string): [base: string, fragment: string] {
  const [address = '', ...fragment] = reference.split('#');
  const resolved = address === '' ? base : URL.canParse(address, base) ? new URL(address, base).href : address;
  return [resolved, decodeURIComponent(fragment.join('#'))];
}

function follow(document: unknown, pointer: string): unknown {
  let target = document;
  for (const key of pointerKeys(pointer)) {
    target = typeof target === 'object' && target && Object.hasOwn(target, key) ? Reflect.get(target, key) : undefined;
  }
  return target;
}

export function pointerKeys(pointer: string): string[] {
  const [, ...steps] = pointer.split('/');
  return steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}
