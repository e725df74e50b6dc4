import type { Cleared } from '../gates/apply-gates.js';
import type { CallStarted } from '../log/log-event.js';
import { overdueAt, type CallState } from '../state/call.js';
import { openCalls, parkedOn, type SessionState } from '../state/session.js';
import type { CallSite } from './call-site.js';
import type { Verdict } from './verdict.js';

/** A verdict, and how the session stood when it was reached. */
export interface CheckedCall<Kind extends Verdict = Verdict> {
  readonly call: CallState;
  /** The length of the call's history. */
  readonly seen: number;
  /** The session's count of effects. An effect may change what the checks say, as with a daily limit. */
  readonly effects: number;
  readonly verdict: Kind;
}

export type ClearedCall = CheckedCall<Cleared>;

export interface ClaimedCall extends ClearedCall {
  readonly started: CallStarted;
}

/** Whether the log holds nothing that bears on the call and that its verdict did not know. */
export function isVerdictCurrent(state: SessionState, { call, seen, effects }: CheckedCall): boolean {
  return state.effects === effects && state.calls[call.id]?.history.length === seen;
}

/**
 * Records that the calls start, and gives them back if this process's append won. It is written before any handler
 * runs: after a crash we must know that the effect may have happened.
 */
export async function claim(
  { services, journal, halt }: Pick<CallSite, 'services' | 'journal' | 'halt'>,
  calls: readonly ClearedCall[],
): Promise<ClaimedCall[] | undefined> {
  let claimed: ClaimedCall[] = [];
  const won = await journal.commit((state, now) => {
    if (halt?.aborted || openCalls(state, 'running').length > 0) return undefined;
    if (!calls.every((one) => isVerdictCurrent(state, one) && overdueAt(one.call) > now)) return undefined;
    if (parkedOn(state) && !calls.every(({ verdict }) => verdict.tool.spec.readOnly)) return undefined;
    claimed = calls.map((one) => ({ ...one, started: startOf(one, now, services.limits.timeoutMs) }));
    return claimed.map(({ started }) => started);
  });
  return won ? claimed : undefined;
}

function startOf({ call, verdict }: ClearedCall, now: number, defaultTimeoutMs: number): CallStarted {
  const { bindingId, readOnly, idempotent, timeoutMs = defaultTimeoutMs } = verdict.tool.spec;
  return {
    type: 'call.started',
    callId: call.id,
    bindingId,
    attempt: (call.started?.attempt ?? 0) + 1,
    deadline: now + Math.ceil(timeoutMs),
    ...((readOnly || idempotent) && { repeatable: readOnly ? 'readOnly' : 'idempotent' }),
    ...verdict.claim,
  };
}
