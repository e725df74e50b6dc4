import type { Session, Usage } from '@countersign/core';
import { approvalRequestOf, type ApprovalRequest } from '../approvals/approval-request.js';
import { callResultOf, type CallResult } from '../call/call-result.js';
import type { StopReason } from '../log/log-event.js';
import { openCalls, parkedOn, type Phase, type SessionState } from '../log/session-state.js';
import { sessionViewOf } from './session-view.js';

export type RunStatus = 'done' | 'waiting' | 'running' | 'unknown' | 'stopped';

export interface RunResult {
  readonly sessionId: string;
  /** `running` means in another process. `unknown` means parked until a call is settled. */
  readonly status: RunStatus;
  /** Why the run stopped. */
  readonly reason?: StopReason;
  /** The model's latest reply in this run. */
  readonly text: string;
  /** The latest run's calls, and those of earlier runs that were open when it began. */
  readonly calls: readonly CallResult[];
  /** The requests that wait for a decision. */
  readonly approvals: readonly ApprovalRequest[];
  readonly session: Session;
  /** Of the latest run, with its resumes. */
  readonly usage: Usage;
}

export function runResultOf(state: SessionState): RunResult {
  const { run } = state;
  const status = statusOf(state);
  const now = Date.now();
  return {
    sessionId: state.id,
    status,
    ...(status === 'stopped' && { reason: run.stopped! }),
    text: run.text,
    calls: run.calls.map(callResultOf),
    approvals: openCalls(state, 'pending').map((call) => approvalRequestOf(call, now)),
    session: sessionViewOf(state),
    usage: { ...run.usage },
  };
}

function statusOf(state: SessionState): RunStatus {
  const has = (phase: Phase): boolean => openCalls(state, phase).length > 0;
  if (parkedOn(state) ?? (state.kind === 'call' && has('unknown'))) return 'unknown';
  if (has('running') || has('proposed')) return 'running';
  if (state.run.stopped) return 'stopped';
  if (has('pending') || has('approved')) return 'waiting';
  return state.unanswered === 'user' ? 'running' : 'done';
}
