import { overdueAt, phaseOf, type Phase } from './call.js';
import { callsIn, openCalls, type SessionState } from './session.js';

/**
 * `overdue` records what time has ended, `proposed` and `approved` take such calls on, `model` asks the model, and
 * `report` gives a child session's answer to its parent.
 */
export type Step = 'overdue' | 'proposed' | 'approved' | 'model' | 'report';

/** What any process may do next for a session. Undefined when it is finished, or waits on someone else. */
export function nextStep(state: SessionState, now: number): Step | undefined {
  const phases = new Set<Phase>();
  let parked = false;
  for (const call of openCalls(state)) {
    if (overdueAt(call) <= now) return 'overdue';
    const phase = phaseOf(call);
    phases.add(phase);
    parked ||= phase === 'unknown' && call.request !== undefined;
  }
  // Calls start in order, so whoever runs one carries the session on.
  if (phases.has('running')) return undefined;
  if (phases.has('proposed')) return 'proposed';
  if (phases.has('approved') && !parked) return 'approved';
  if (state.run.stopped === undefined && awaitsModel(state, parked)) return 'model';
  const isWaiting = parked || phases.has('pending') || phases.has('delegated');
  return state.parent && !state.hasReported && !isWaiting ? 'report' : undefined;
}

export function awaitsModel(state: SessionState, parked: boolean): boolean {
  if (state.kind === 'call') return false;
  if (state.unanswered === 'user') return true;
  if (state.turn.length === 0) return !parked && state.unanswered === 'notice';
  // The model is told that a call is unknown and goes on, unless a person approved that call.
  return callsIn(state, state.turn).every((call) => call.outcome ?? (phaseOf(call) === 'unknown' && !call.request));
}
