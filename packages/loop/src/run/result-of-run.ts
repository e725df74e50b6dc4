import { sessionViewOf } from '../call/session-view.js';
import { phaseOf, type Phase } from '../state/call.js';
import { callsIn, openCalls, parkedOn, type SessionState } from '../state/session.js';
import { approvalRequestOf } from '../views/approval-request.js';
import { callResultOf, type CallResult } from '../views/call-result.js';
import type { RunResult, RunStatus } from '../views/run-result.js';
import type { SessionRunner } from './session-runner.js';

export function runResultOf({ services, state, children }: SessionRunner): RunResult {
  const { run } = state;
  const now = services.clock.now();
  const open = openCalls(state, 'delegated').filter(({ id }) => children.has(id));
  const below = new Map(open.map(({ id }) => [id, runResultOf(children.get(id)!)]));
  const calls = callsIn(state, run.callIds).map((call) =>
    withChild(callResultOf(call), phaseOf(call) === 'delegated', below.get(call.id)),
  );
  const status = statusOf(
    state,
    calls.filter(({ callId }) => phaseOf(state.calls[callId]!) === 'delegated'),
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
    session: sessionViewOf(services, state),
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
