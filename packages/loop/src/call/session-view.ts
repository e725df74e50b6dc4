import type { JsonObject, Session, SessionRow } from '@countersign/core';
import type { SessionState } from '../state/session.js';
import { StateDraft } from '../views/state-draft.js';
import { deferRows } from '../views/transcript.js';
import { sandboxOf, type WorkspaceServices } from './workspace.js';

/** A copy of the session as it is now. Rows and state are built when they are read. `signal` is the asking call's. */
export function sessionViewOf(services: WorkspaceServices, state: SessionState, signal?: () => AbortSignal): Session {
  const { id, parent, sandbox, values } = state;
  const buildRows = deferRows(state);
  let rows: SessionRow[] | undefined;
  return {
    id,
    get rows(): SessionRow[] {
      return (rows ??= buildRows());
    },
    get state(): JsonObject {
      return new StateDraft(values).view;
    },
    parent: async () => parent && sessionViewOf(services, (await services.journals.open(parent.sessionId)).state),
    requireSandbox: () => sandboxOf(services, { id, sandbox }, signal),
  };
}
