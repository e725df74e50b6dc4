import type { Logged } from '../log/log-event.js';
import { tenantOf } from '../log/principal.js';
import type { CallEntry, SessionIndex } from '../ports/store.js';
import { loggedStatusOf, type CallState } from '../state/call.js';
import { nextStep, wakeAt } from '../state/next-step.js';
import { callsIn, disputesParent, type SessionState } from '../state/session.js';
import { audiencesOf } from './audiences.js';

/** The index for a state that has just folded `events`. Work that is ready now is left to others from `readyAt`. */
export function indexOf(state: SessionState, events: readonly Logged[], now: number, readyAt: number): SessionIndex {
  const step = nextStep(state, now);
  const leasedUntil = step === 'model' ? (state.lease?.until ?? 0) : 0;
  const hasWork = step !== undefined || disputesParent(state);
  const dueAt = Math.min(hasWork ? Math.max(readyAt, leasedUntil) : Infinity, wakeAt(state, now));
  const changed = new Set<CallState>();
  for (const event of events) {
    if ('callId' in event) changed.add(state.calls.get(event.callId)!);
    else if (event.type === 'model.replied') callsIn(state, state.turn).forEach((call) => changed.add(call));
  }
  return {
    at: now,
    dueAt: dueAt === Infinity ? null : dueAt,
    finished: dueAt === Infinity && state.open.length === 0,
    keyed: state.keyed,
    calls: [...changed].map((call) => entryOf(state.id, call)),
  };
}

function entryOf(sessionId: string, call: CallState): CallEntry {
  return {
    callId: call.id,
    sessionId,
    createdAt: call.proposedAt,
    tenant: tenantOf(call.requester) ?? null,
    tool: call.name,
    status: loggedStatusOf(call),
    approval: call.request ? (call.decision?.decision ?? 'pending') : null,
    audiences: call.request ? audiencesOf(call.request) : [],
  };
}
