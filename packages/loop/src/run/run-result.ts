import type { Session, Usage } from '@countersign/core';
import { sessionViewOf } from '../call/session-view.js';
import type { StopReason } from '../log/log-event.js';
import { phaseOf, type Phase } from '../state/call.js';
import { openCalls, parkedOn, type SessionState } from '../state/session.js';
import { approvalRequestOf, type ApprovalRequest } from '../views/approval-request.js';
import { callResultOf, type CallResult } from '../views/call-result.js';
import type { Drive } from './drive.js';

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
  /** The requests that wait for a decision, here and in child sessions. */
  readonly approvals: readonly ApprovalRequest[];
  readonly session: Session;
  /** Of the latest run, with its resumes. */
  readonly usage: Usage;
}

export function runResultOf({ env, state, children }: Drive): RunResult {
  const { run } = state;
  const now = Date.now();
  const open = openCalls(state, 'delegated').filter(({ id }) => children.has(id));
  const below = new Map(open.map(({ id }) => [id, runResultOf(children.get(id)!)]));
  const calls = run.calls.map((call) =>
    withChild(callResultOf(call), phaseOf(call) === 'delegated', below.get(call.id)),
  );
  const status = statusOf(
    state,
    calls.filter(({ callId }) => phaseOf(state.calls.get(callId)!) === 'delegated'),
  );
  return {
    sessionId: state.id,
    status,
    ...(status === 'stopped' && { reason: run.stopped! }),
    text: run.text,
    calls,
    approvals: [
      ...openCalls(state, 'pending').map((call) => approvalRequestOf(call, now)),
      ...[...below.values()].flatMap(({ approvals }) => approvals),
    ],
    session: sessionViewOf(env, state),
    usage: { ...run.usage },
  };
}

/** A delegated call stands as its child does: it waits for the child's approval, or is running or unknown there. */
function withChild(result: CallResult, isDelegated: boolean, child: RunResult | undefined): CallResult {
  if (!isDelegated) return result;
  if (child?.status === 'unknown') return { ...result, status: 'unknown' };
  const approvalId = child?.approvals[0]?.id;
  return approvalId === undefined ? { ...result, status: 'running' } : { ...result, status: 'waiting', approvalId };
}

function statusOf(state: SessionState, delegated: readonly CallResult[]): RunStatus {
  const has = (phase: Phase): boolean => openCalls(state, phase).length > 0;
  const childIs = (status: CallResult['status']): boolean => delegated.some((call) => call.status === status);
  if (parkedOn(state) !== undefined || childIs('unknown') || (state.kind === 'call' && has('unknown')))
    return 'unknown';
  if (has('running') || has('proposed') || childIs('running')) return 'running';
  if (state.run.stopped) return 'stopped';
  if (has('pending') || has('approved') || childIs('waiting')) return 'waiting';
  return state.unanswered === 'user' ? 'running' : 'done';
}
