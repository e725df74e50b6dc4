import type { ToolSpec } from '@countersign/core';
import { canonicalJson, isObject } from '@countersign/core/internal';
import { digest } from '../log/ids.js';

// Fingerprints are stored. A change to what they cover would deny every call that waits through the upgrade.
const WORDING = new Set([
  'title',
  'description',
  'default',
  'examples',
  'deprecated',
  '$comment',
  '$schema',
  'x-sensitive',
]);
const BY_NAME = new Set([
  'properties',
  'patternProperties',
  'dependentSchemas',
  'dependencies',
  '$defs',
  'definitions',
]);
const UNORDERED = new Set(['required', 'enum', 'type']);
const DATA = new Set(['const', 'dependentRequired']);

/** Changes when the tool's binding ID, version or input does, and not with key order, defaults or wording. */
export function fingerprintOf({ bindingId, version, inputSchema }: ToolSpec): string {
  return digest(canonicalJson([bindingId, version ?? null, rulesOf(inputSchema)]));
}

function rulesOf(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(rulesOf);
  if (!isObject(schema)) return schema;
  const rules = Object.entries(schema).filter(([keyword]) => !WORDING.has(keyword));
  return Object.fromEntries(rules.map(([keyword, value]) => [keyword, ruleOf(keyword, value)]));
}

function ruleOf(keyword: string, value: unknown): unknown {
  if (DATA.has(keyword)) return value;
  if (UNORDERED.has(keyword)) return [value].flat().map(canonicalJson).sort();
  if (!BY_NAME.has(keyword) || !isObject(value)) return rulesOf(value);
  return Object.fromEntries(Object.entries(value).map(([name, schema]) => [name, rulesOf(schema)]));
}
