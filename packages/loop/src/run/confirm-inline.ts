import { CountersignError } from '@countersign/core';
import { decide } from '../approvals/decide.js';
import { isConfirmation } from '../gates/approver-rules.js';
import { race } from '../ports/race.js';
import type { CallState } from '../state/call.js';
import { openCalls } from '../state/session.js';
import { approvalRequestOf } from '../views/approval-request.js';
import type { Drive } from './drive.js';

const REFUSALS = new Set(['already_decided', 'expired', 'forbidden', 'changed']);

/** Puts the next waiting confirmation to `onApproval`. False when there is none that is not in `asked`. */
export async function confirmInline(drive: Drive, asked: Set<string>): Promise<boolean> {
  const { env, journal } = drive;
  const call = openCalls(drive.state, 'pending').find((one) => !asked.has(one.id) && isConfirmation(env, one));
  if (!call || env.isClosed) return false;
  asked.add(call.id);
  let stopWaiting = (): void => {};
  // A person may never answer, so a runtime that is closing does not wait for one. The request stays in the log.
  const ignored = new Promise<undefined>((resolve) => env.whenClosed.add((stopWaiting = () => resolve(undefined))));
  const first = await race(Promise.race([answerOf(drive, call), ignored]), undefined, drive.halt);
  env.whenClosed.delete(stopWaiting);
  if (typeof first === 'string' || typeof first.value !== 'boolean') return true;
  try {
    await decide(env, journal, call.id, {
      decision: first.value ? 'approved' : 'rejected',
      by: call.request!.requester,
    });
  } catch (error) {
    // While the user was thinking, the request expired or was decided elsewhere. The log says how it ended.
    if (!(error instanceof CountersignError && REFUSALS.has(error.code))) throw error;
    if (error.code !== 'already_decided' && error.code !== 'expired') env.report(error, { callId: call.id });
  }
  return true;
}

async function answerOf({ env, options, state }: Drive, call: CallState): Promise<unknown> {
  try {
    return await options.onApproval!(approvalRequestOf(call, Date.now()));
  } catch (error) {
    return void env.report(error, { sessionId: state.id, callId: call.id, tool: call.name });
  }
}
