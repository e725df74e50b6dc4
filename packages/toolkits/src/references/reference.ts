import { createHash, randomBytes } from 'node:crypto';
import { ToolError, type JsonObject, type JsonValue, type Session, type ToolContext } from '@countersign/core';
import { encodeResult, isObject, type EncodedResult } from '@countersign/core/internal';
import { previewOf, shapeOf } from './describe.js';

/** What the model reads in place of a stored value. */
export interface Reference {
  /** The handle. */
  readonly reference: string;
  /** The length of the value's text or JSON. */
  readonly characters: number;
  readonly shape: string;
  readonly preview: JsonValue;
  readonly note: string;
}

export interface Handle {
  readonly id: string;
  readonly pointer: string;
}

// Looser than what is issued, so that a miscopied handle is refused and does not reach a tool as text.
// The prefix is one that an app's own ids are unlikely to have.
const HANDLE = /^(csref_\w{12,48})(?:#(.*))?$/s;
const NOTE =
  'Stored, and only previewed here. Read it with read_reference. To use it as an argument of another tool, send ' +
  'the reference in place of the value; for a part, add # and a JSON pointer.';

const keyOf = (id: string): string => `countersign.reference.${id}`;

// The salt makes a handle unguessable. The digest ties it to one value, although any handler can write to the state.
const idOf = (salt: string, json: string): string =>
  `csref_${createHash('sha256').update(salt).update(json).digest('hex').slice(0, 24)}`;

/** Stores a value, encoded as a result would be, when the call succeeds. Return the reference, alone or in a result. */
export function createReference(ctx: ToolContext, value: unknown): Reference {
  return storeResult(ctx, encodeResult(value));
}

export function storeResult(ctx: ToolContext, { format, text }: EncodedResult): Reference {
  const json = format === 'json' ? text : JSON.stringify(text);
  const value = JSON.parse(json) as JsonValue;
  const salt = randomBytes(16).toString('hex');
  const id = idOf(salt, json);
  ctx.state[keyOf(id)] = { salt, json };
  return { reference: id, characters: text.length, shape: shapeOf(value), preview: previewOf(value), note: NOTE };
}

export function parseHandle(text: string): Handle | undefined {
  const [, id, pointer = ''] = HANDLE.exec(text) ?? [];
  return id === undefined ? undefined : { id, pointer };
}

/** The value, from this session or from one that delegated to it. */
export async function loadReference(ctx: ToolContext, id: string): Promise<JsonValue> {
  for (let session: Session | undefined = ctx.session; session; session = await session.parent()) {
    const json = jsonIn(session.state, id);
    // The text came from JSON.stringify, so parsing it loses nothing.
    if (json !== undefined) return JSON.parse(json) as JsonValue;
  }
  throw new ToolError(
    `There is no reference ${id} in this session. Copy the handle exactly, or call the tool that gave it again.`,
  );
}

function jsonIn(state: JsonObject, id: string): string | undefined {
  const stored = state[keyOf(id)];
  const { salt, json } = isObject(stored) ? stored : ({} as JsonObject);
  return typeof salt === 'string' && typeof json === 'string' && idOf(salt, json) === id ? json : undefined;
}
