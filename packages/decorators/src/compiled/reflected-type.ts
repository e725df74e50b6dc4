import { ToolContext } from '@countersign/core';
import { kindsOf, type Kind } from './kinds.js';
import type { CompiledType } from './format.js';

const NATIVE: Partial<Record<Kind, unknown>> = {
  string: String,
  number: Number,
  boolean: Boolean,
  array: Array,
  Date,
  Set,
  Map,
};

/** Interfaces, unions and classes imported with `import type` reflect as one of these. SWC records an enum itself. */
export const isErased = (type: unknown): boolean =>
  typeof type !== 'function' || ['Object', 'Function'].includes(type.name);

/** What reflection recorded or, where that is erased, what it would record if it saw as much as the compiler. */
export function restoredType(recorded: unknown, compiled: CompiledType | undefined): unknown {
  if (!compiled || !isErased(recorded)) return recorded;
  const { schema, classOf, isContext } = compiled;
  if (!schema) return isContext ? ToolContext : recorded;
  if (schema['x-class'] !== undefined) return classOf(schema['x-class']) ?? Object;
  const [kind, ...others] = kindsOf(schema);
  return (kind && others.length === 0 && NATIVE[kind]) || Object;
}

/** True when this build recorded a type that the source, as it was read, cannot have had. */
export function contradicts(recorded: unknown, compiled: CompiledType): boolean {
  if (typeof recorded !== 'function' || isErased(recorded) || !compiled.schema) return false;
  const kinds = kindsOf(compiled.schema);
  if (kinds.includes('any')) return false;
  // By name and not identity: a test runner's realm has its own String and Date.
  const native = Object.entries(NATIVE).find(([, type]) => (type as () => void).name === recorded.name)?.[0];
  if (native) return !kinds.includes(native as Kind);
  const key = compiled.schema['x-class'];
  if (key === undefined) return !kinds.includes('object');
  // A subclass may narrow an inherited field, and a class decorator may wrap a class in a subclass.
  const expected = compiled.classOf(key);
  return expected !== undefined && expected !== recorded && !(expected.prototype instanceof recorded);
}
