import type { JsonObject } from '@countersign/core';
import { canonicalJson } from '@countersign/core/internal';
import { digest } from '../log/ids.js';
import type { ApprovalRequested } from '../log/log-event.js';
import { callsIn, type SessionState } from './session.js';

const known = new WeakMap<ApprovalRequested, string[]>();

/** Two calls of one tool ask for the same thing if their arguments are equal, or the inputs made from them. */
export function requestKeysOf(bindingId: string, args: JsonObject, input: JsonObject): string[] {
  return [args, input].map((value, kind) => digest(canonicalJson([bindingId, kind, value])));
}

export function loggedKeysOf(request: ApprovalRequested): string[] {
  const keys =
    known.get(request) ?? requestKeysOf(request.bindingId, JSON.parse(request.arguments) as JsonObject, request.input);
  known.set(request, keys);
  return keys;
}

/** The keys of what has been rejected in a session's latest run, and in the child sessions that have answered it. */
export function rejectedKeysOf(state: SessionState): string[] {
  const rejected = callsIn(state, state.run.callIds).filter(({ decision }) => decision?.decision === 'rejected');
  return [...rejected.flatMap(({ request }) => loggedKeysOf(request!)), ...state.run.rejectedBelow];
}
