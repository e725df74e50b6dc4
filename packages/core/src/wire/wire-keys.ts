import { isObject } from '../json.js';
import { KEYWORDS } from '../schema/keywords.js';
import { rewrite, type Schema } from '../schema/walk.js';
import { listOf, propertiesOf } from './schema-parts.js';
import { hashedName } from './wire-name.js';

const PLAIN_KEY = /^[A-Za-z0-9_.-]{1,64}$/;

/** Keywords whose own keys are property names. */
const BY_PROPERTY = ['properties', 'dependentSchemas', 'dependentRequired'];

/** Renames the property keys that a provider refuses. `keys` gives the original of each new one. */
export function wireKeys(root: Schema): { schema: Schema; keys: ReadonlyMap<string, string> } {
  const declared = new Set<string>();
  rewrite(root, (schema) => {
    for (const key of Object.keys(propertiesOf(schema))) declared.add(key);
    return schema;
  });
  const renamed = new Map<unknown, string>();
  const keys = new Map<string, string>();
  for (const key of [...declared].filter((name) => !PLAIN_KEY.test(name))) {
    let wire = hashedName(key);
    while (declared.has(wire) || keys.has(wire)) wire = hashedName(wire);
    renamed.set(key, wire);
    keys.set(wire, key);
  }
  if (keys.size === 0) return { schema: root, keys };

  const inList = (names: unknown): unknown[] => listOf(names).map((name) => renamed.get(name) ?? name);
  const inMap = (map: unknown, inValue: (value: unknown) => unknown): unknown =>
    isObject(map)
      ? Object.fromEntries(Object.entries(map).map(([key, value]) => [renamed.get(key) ?? key, inValue(value)]))
      : map;
  const inData = (data: unknown): unknown => (Array.isArray(data) ? data.map(inData) : inMap(data, inData));
  const inMember = (member: unknown): unknown => (Array.isArray(member) ? inList(member) : member);

  const schema = rewrite(root, (copy) => {
    for (const [keyword, value] of Object.entries(copy)) {
      if (keyword === 'required') copy[keyword] = inList(value);
      if (BY_PROPERTY.includes(keyword)) copy[keyword] = inMap(value, inMember);
      if (KEYWORDS.get(keyword)?.holds === 'values') copy[keyword] = inData(value);
    }
    return copy;
  });
  return { schema, keys };
}
