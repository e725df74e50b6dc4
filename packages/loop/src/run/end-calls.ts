import { denied, failed, refusal } from '../call/outcomes.js';
import type { NewEvent } from '../log/log-event.js';
import type { Environment } from '../setup/environment.js';
import { overdueAt, phaseOf, type CallState } from '../state/call.js';
import { openCalls, type SessionState } from '../state/session.js';

/** What time has done to the session: requests have expired, and started calls have passed their deadline. */
export function overdueEvents(env: Environment, state: SessionState, now: number): NewEvent[] | undefined {
  const overdue = [...state.open].filter((call) => overdueAt(call) <= now);
  if (overdue.length === 0) return undefined;
  return overdue.flatMap((call) => (phaseOf(call) === 'running' ? [abandon(env, call)] : expire(env, call, now)));
}

function abandon(env: Environment, { id: callId, started }: CallState): NewEvent {
  const { repeatable, attempt } = started!;
  if (repeatable && attempt < env.limits.maxAttempts) return { type: 'call.lost', callId, cause: 'crash', retry: true };
  if (repeatable !== 'readOnly') return { type: 'call.lost', callId, cause: 'crash' };
  return {
    type: 'call.finished',
    callId,
    outcome: failed(env, 'timeout', `This call gave no result in ${attempt} attempts.`),
  };
}

function expire(env: Environment, call: CallState, now: number): NewEvent[] {
  const ending = refusal(call, denied(env, 'expired', 'its approval request expired.'));
  if (call.decision) return [ending];
  return [
    env.signer.sign({ type: 'approval.decided', callId: call.id, decision: 'expired' }, now, call.request),
    ending,
  ];
}

/** Ends the calls that nobody has taken up. A call that waits is left to its approver. */
export function cancelEvents(env: Environment, state: SessionState, why: string): NewEvent[] {
  return openCalls(state, 'proposed').map((call) =>
    refusal(call, failed(env, 'cancelled', `This call did not run: ${why}`)),
  );
}
