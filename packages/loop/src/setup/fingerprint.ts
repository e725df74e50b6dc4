import type { JsonSchema, ToolSpec } from '@countersign/core';
import { canonicalJson, mapSubschemas } from '@countersign/core/internal';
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
const UNORDERED = new Set(['required', 'enum', 'type']);
/** Every other keyword is read as holding schemas, whether it is known or not. */
const VERBATIM = new Set([...UNORDERED, 'const', 'dependentRequired']);

/** Changes when the tool's binding ID, version or input does, and not with key order, defaults or wording. */
export function fingerprintOf({ bindingId, version, inputSchema }: ToolSpec): string {
  return digest(canonicalJson([bindingId, version ?? null, rulesOf(inputSchema)]));
}

function rulesOf(schema: JsonSchema): JsonSchema {
  const walked = mapSubschemas(schema, rulesOf, (keyword) => !VERBATIM.has(keyword));
  return Object.fromEntries(
    Object.entries(walked)
      .filter(([keyword]) => !WORDING.has(keyword))
      .map(([keyword, value]) => [keyword, UNORDERED.has(keyword) ? [value].flat().map(canonicalJson).sort() : value]),
  );
}
