import type { JsonObject, Session, SessionRow } from '@countersign/core';
import { sandboxOf } from '../run/sandbox.js';
import type { Environment } from '../setup/environment.js';
import type { SessionState } from '../state/session.js';
import { StateDraft } from '../views/state-draft.js';
import { deferRows } from '../views/transcript.js';

/** A copy of the session as it is now. Rows and state are built when they are read. `signal` is the asking call's. */
export function sessionViewOf(env: Environment, state: SessionState, signal?: () => AbortSignal): Session {
  const { id, parent, sandbox } = state;
  const buildRows = deferRows(state);
  const values = new Map(state.values);
  let rows: SessionRow[] | undefined;
  return {
    id,
    get rows(): SessionRow[] {
      return (rows ??= buildRows());
    },
    get state(): JsonObject {
      return new StateDraft(values).view;
    },
    parent: async () => parent && sessionViewOf(env, (await env.open(parent.sessionId)).state),
    requireSandbox: () => sandboxOf(env, { id, sandbox }, signal),
  };
}
