// In a rolling deploy, workers differ in their tools. One that cannot run an approved call must not deny it while
// another could run it.
import { findTool } from '../call/resolve.js';
import type { Needs } from '../setup/services.js';
import type { CallState } from '../state/call.js';
import { openCalls, parkedOn, type SessionState } from '../state/session.js';

/** Whether this process lacks the approved call's tool as it was requested, and others have not had their time yet. */
export function needsOtherWorker(
  { registry, limits, clock }: Needs<'registry' | 'limits' | 'clock'>,
  call: CallState,
): boolean {
  if (!call.request || findTool(registry, call)?.fingerprint === call.request.fingerprint) return false;
  // A deferral of another kind shows that some worker has the tool, so the time starts again.
  const { deferred } = call;
  return deferred?.cause !== 'tool_missing' || clock.now() < deferred.at + limits.deployGraceMs;
}

/** Whether the session is due only because a call waits for a worker that has its tool. */
export function isLeftToOthers(state: SessionState): boolean {
  return !parkedOn(state) && openCalls(state, 'approved').some(({ deferred }) => deferred?.cause === 'tool_missing');
}
