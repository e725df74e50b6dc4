import { CountersignError, type JsonObject, type Sandbox, type Session, type SessionRow } from '@countersign/core';
import { cloneJson } from '@countersign/core/internal';
import type { SessionState } from '../log/session-state.js';
import { deferRows } from '../log/transcript.js';

/** A copy of the session as it is now. Rows and state are built when they are read. */
export function sessionViewOf(state: SessionState): Session {
  const buildRows = deferRows(state);
  const values = [...state.values];
  let rows: SessionRow[] | undefined;
  return {
    id: state.id,
    get rows(): SessionRow[] {
      return (rows ??= buildRows());
    },
    get state(): JsonObject {
      return cloneJson(Object.fromEntries(values));
    },
    requireSandbox(): Sandbox {
      throw new CountersignError('no_sandbox', `Session ${state.id} is bound to no sandbox.`);
    },
  };
}
