import type { JsonValue } from '@countersign/core';
import type { Path } from '../log/log-event.js';
import type { CallState } from '../state/call.js';

export const HIDDEN = '[hidden]';

/** A shorter value would match all over an unrelated text. */
const MIN_ECHO_CHARS = 3;

const membersOf = (value: unknown): [string, JsonValue][] =>
  typeof value === 'object' && value ? Object.entries(value) : [];

/** Hides a call's sensitive fields, and their values where a summary, comment or result repeats them. */
export interface Redactor {
  input<T>(input: T): T;
  echoes<T>(value: T): T;
}

const NOTHING_HIDDEN: Redactor = { input: (input) => input, echoes: (value) => value };

export function redactorFor(call: CallState): Redactor {
  const pins = [call.request, call.decision?.edit, call.started].filter((pin) => pin?.sensitive?.length);
  if (pins.length === 0) return NOTHING_HIDDEN;
  const paths = new Set(pins.flatMap((pin) => pin!.sensitive!.map((path) => JSON.stringify(path))));
  const values = pins.flatMap((pin) => pin!.sensitive!.flatMap((path) => leavesOf(valueAt(pin!.input, path))));
  const spellings = values.flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]);
  const secrets = [...new Set(spellings)]
    .filter((text) => text.length >= MIN_ECHO_CHARS)
    .sort((a, b) => b.length - a.length);

  function hide(value: unknown, path: Path | undefined): unknown {
    if (path && paths.has(JSON.stringify(path))) return HIDDEN;
    if (typeof value === 'string') return secrets.reduce((text, secret) => text.replaceAll(secret, HIDDEN), value);
    if (typeof value === 'number') return secrets.includes(String(value)) ? HIDDEN : value;
    if (typeof value !== 'object' || value === null) return value;
    const members = membersOf(value).map(([key, member]) => [key, hide(member, path && [...path, key])] as const);
    return Array.isArray(value) ? members.map(([, member]) => member) : Object.fromEntries(members);
  }

  return { input: <T>(input: T) => hide(input, []) as T, echoes: <T>(value: T) => hide(value, undefined) as T };
}

function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], root);
}

function leavesOf(value: unknown): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  return membersOf(value).flatMap(([, member]) => leavesOf(member));
}
