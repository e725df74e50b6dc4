import type { CallStarted } from '../log/log-event.js';
import type { Drive } from '../run/drive.js';
import { overdueAt, type CallState } from '../state/call.js';
import { openCalls, parkedOn, type SessionState } from '../state/session.js';
import type { Cleared } from './verdict.js';

export interface ClearedCall {
  readonly call: CallState;
  /** The length of the call's history when it was judged. */
  readonly seen: number;
  /** The session's count of effects at that time. An effect may change what the checks say, as with a daily limit. */
  readonly effects: number;
  readonly verdict: Cleared;
}

/** Whether the log holds nothing that bears on the call and that its verdict did not know. */
export function isUntouched(state: SessionState, { call, seen, effects }: Omit<ClearedCall, 'verdict'>): boolean {
  return state.effects === effects && state.calls.get(call.id)?.history.length === seen;
}

/**
 * Records that the calls start, and gives those records if this process's append won. It is written before any
 * handler runs: after a crash we must know that the effect may have happened.
 */
export async function claim(drive: Drive, calls: readonly ClearedCall[]): Promise<CallStarted[] | undefined> {
  let started: CallStarted[] = [];
  const won = await drive.journal.commit((state, now) => {
    if (drive.isHalted || openCalls(state, 'running').length > 0) return undefined;
    if (!calls.every((one) => isUntouched(state, one) && overdueAt(one.call) > now)) return undefined;
    if (parkedOn(state) && !calls.every(({ verdict }) => verdict.tool.spec.readOnly)) return undefined;
    return (started = calls.map((one) => startOf(one, now, drive.env.limits.timeoutMs)));
  });
  return won ? started : undefined;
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
    ...verdict.record,
  };
}
