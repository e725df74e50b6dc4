import type { Delegation, Principal } from '@countersign/core';
import type { Journal } from '../journal/journal.js';
import type { CallDelegated, Outcome, StateChanges } from '../log/log-event.js';
import type { Deadlines } from '../ports/deadlines.js';
import type { Services } from '../setup/services.js';
import type { CallState } from '../state/call.js';
import type { SessionTree } from '../state/tree.js';
import type { RuntimeEvent } from '../views/public-events.js';

/** Who a call runs as. */
export interface Requester {
  readonly principal: Principal | undefined;
  /** That principal, and any later view of the same person. Each must be authorised. */
  readonly views: readonly (Principal | undefined)[];
}

/** A handler's delegation, with what the handler changed in `ctx.state`. */
export interface Task {
  readonly delegation: Delegation;
  readonly state: StateChanges | undefined;
}

/** What the call path needs of whoever runs the session. */
export interface CallSite {
  readonly services: Services;
  readonly deadlines: Deadlines;
  readonly journal: Journal;
  /** Aborts when the caller cancels. That reaches the handlers. */
  readonly signal: AbortSignal | undefined;
  /** Aborts with `signal`, and also when the caller stops listening. Nothing new starts, and handlers finish. */
  readonly halt: AbortSignal | undefined;
  /** The session, with its parents and their other children, as last read. */
  tree(): SessionTree;
  /** Reads the tree again, if it has more than this session. */
  refreshTree(): Promise<void> | undefined;
  emit(event: RuntimeEvent): void;
  /** Undefined if they no longer have access. */
  requesterOf(call: CallState): Promise<Requester | undefined>;
  /** Opens the call's child session. Gives what the call's own log records: the link, or why there is no child. */
  delegate(call: CallState, principal: Principal | undefined, task: Task): Promise<CallDelegated | Outcome>;
}
