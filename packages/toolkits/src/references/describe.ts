// What the model is told about a value that it is not shown. Both parts are bounded, whatever the value.
import type { JsonValue } from '@countersign/core';
import { shorten } from '@countersign/core/internal';

const MAX_SHAPE_CHARS = 400;
const MAX_SHAPE_KEYS = 20;
const MAX_PREVIEW_CHARS = 1000;

interface PreviewLimits {
  readonly depth: number;
  /** Of a list of arrays or objects. */
  readonly items: number;
  /** Of an object, or of a list of scalars, which is often one row. */
  readonly fields: number;
  readonly chars: number;
}

/** The first that fits is used. */
const PREVIEW_LIMITS: readonly PreviewLimits[] = [
  { depth: 0, items: 0, fields: 0, chars: 600 },
  { depth: 4, items: 3, fields: 12, chars: 100 },
  { depth: 3, items: 2, fields: 8, chars: 40 },
  { depth: 2, items: 1, fields: 6, chars: 30 },
  { depth: 1, items: 1, fields: 2, chars: 20 },
];

const isScalar = (value: JsonValue | undefined): boolean => typeof value !== 'object' || value === null;

/** Such as `{rows: array(500) of {id: number}}`. A list is described by its first item. */
export function shapeOf(value: JsonValue): string {
  return shorten(shapeTo(4, value), MAX_SHAPE_CHARS);
}

function shapeTo(depth: number, value: JsonValue): string {
  if (value === null) return 'null';
  if (typeof value !== 'object') return typeof value;
  if (Array.isArray(value)) {
    const isMixed =
      isScalar(value[0]) && value.slice(0, MAX_SHAPE_KEYS).some((item) => typeof item !== typeof value[0]);
    const of = depth === 0 || value.length === 0 || isMixed ? '' : ` of ${shapeTo(depth - 1, value[0]!)}`;
    return `array(${value.length})${of}`;
  }
  if (depth === 0) return 'object';
  const keys = Object.keys(value);
  const fields = keys.slice(0, MAX_SHAPE_KEYS).map((key) => `${shorten(key, 40)}: ${shapeTo(depth - 1, value[key]!)}`);
  if (keys.length > MAX_SHAPE_KEYS) fields.push(`… ${keys.length - MAX_SHAPE_KEYS} more keys`);
  return `{${fields.join(', ')}}`;
}

/** The first items of a value, with `…` wherever something is left out. */
export function previewOf(value: JsonValue): JsonValue {
  for (const limits of isScalar(value) ? PREVIEW_LIMITS : PREVIEW_LIMITS.slice(1)) {
    const preview = cut(value, limits.depth, limits);
    if (JSON.stringify(preview).length <= MAX_PREVIEW_CHARS) return preview;
  }
  return '…';
}

function cut(value: JsonValue, depth: number, limits: PreviewLimits): JsonValue {
  if (typeof value === 'string') return shorten(value, limits.chars);
  if (typeof value !== 'object' || value === null) return value;
  if (depth === 0) return '…';
  const inner = (member: JsonValue): JsonValue => cut(member, depth - 1, limits);
  if (Array.isArray(value)) {
    const shown = value.slice(0, isScalar(value[0]) ? limits.fields : limits.items).map(inner);
    return shown.length < value.length ? [...shown, `… ${value.length - shown.length} more`] : shown;
  }
  const keys = Object.keys(value);
  const shown = keys.slice(0, limits.fields).map((key) => [shorten(key, 60), inner(value[key]!)] as const);
  if (shown.length < keys.length) shown.push(['…', `${keys.length - shown.length} more`]);
  return Object.fromEntries(shown);
}
