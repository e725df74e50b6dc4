import { CountersignError, type Principal } from '@countersign/core';
import { errorContextOf } from '../call/mask-error.js';
import { checkRoles, isInScope, isRequester } from '../gates/approver-rules.js';
import { applyEdit } from '../input/apply-edit.js';
import type { Journal } from '../journal/journal.js';
import { notFound } from '../journal/not-found.js';
import { approvalIdOf } from '../log/ids.js';
import type { ApprovalDecided, Decision, NewEvent } from '../log/log-event.js';
import { denied } from '../log/outcomes.js';
import type { Needs } from '../setup/services.js';
import { approvalStatusAt } from '../state/approval.js';
import { isRevocable, type CallState } from '../state/call.js';
import { decisionSpan } from '../views/spans.js';
import { checkApprover, CheckTimeoutError, runRequestCheck, type ApproverServices } from './check-approver.js';

export interface Answer {
  readonly decision: Exclude<Decision, 'expired'>;
  readonly by: Principal | undefined;
  readonly comment?: string | undefined;
  readonly edit?: unknown;
}

export type DecisionServices = ApproverServices & Needs<'signer' | 'traced'>;

const MAX_COMMENT_CHARS = 10_000;

/** Records the first valid answer to a request. It runs nothing. */
export function decide(services: DecisionServices, journal: Journal, callId: string, answer: Answer): Promise<void> {
  return services.traced(
    () => decisionSpan(journal.state.calls.get(callId)!, answer.decision),
    () => judgeAndRecord(services, journal, callId, answer),
  );
}

async function judgeAndRecord(
  services: DecisionServices,
  journal: Journal,
  callId: string,
  answer: Answer,
): Promise<void> {
  const { decision, by, comment } = answer;
  const call = journal.state.calls.get(callId)!;
  const forbid = (why: string | undefined): void => {
    if (why) throw new CountersignError('forbidden', `${JSON.stringify(by?.id)} may not answer this request: ${why}.`);
  };
  if (comment !== undefined && (typeof comment !== 'string' || comment.length > MAX_COMMENT_CHARS)) {
    throw new CountersignError(
      'invalid_request',
      `A comment or reason must be text of at most ${MAX_COMMENT_CHARS} characters.`,
    );
  }
  if (!isInScope(services.registry, call, by)) throw notFound('approval', approvalIdOf(callId));
  const isWithdrawal = decision === 'withdrawn';
  if (isWithdrawal)
    forbid(call.request!.requester && !isRequester(call, by) ? 'only its requester may withdraw it' : undefined);
  else forbid(checkRoles(services.registry, call, by));
  requireOpen(call, decision, services.clock.now());
  if (decision === 'approved' && !services.signer.verifies(call)) {
    throw new CountersignError(
      'changed',
      'This request does not carry a valid signature, so it cannot be approved. Reject it, and have it made again.',
    );
  }

  const edit = answer.edit === undefined ? undefined : await checkEdit(services, call, answer.edit);
  if (!isWithdrawal)
    forbid(await checkApprover(services, call, by, { pinned: edit, toApprove: decision === 'approved' }));

  await journal.commit((state, now): NewEvent[] => {
    const latest = state.calls.get(callId);
    if (!latest) throw notFound('approval', approvalIdOf(callId));
    requireOpen(latest, decision, now);
    const fields = { ...(by && { by }), ...(comment !== undefined && { comment }), ...(edit && { edit }) };
    const decided = services.signer.sign({ type: 'approval.decided', callId, decision, ...fields }, now, call.request);
    if (decision === 'approved') return [decided];
    const why = isWithdrawal ? 'the requester withdrew it.' : `it was rejected.${comment ? ` Reason: ${comment}` : ''}`;
    return [decided, { type: 'call.finished', callId, outcome: denied(services.limits, decision, why) }];
  });
}

async function checkEdit(services: ApproverServices, call: CallState, edit: unknown): Promise<ApprovalDecided['edit']> {
  try {
    return await runRequestCheck(services, call, () => applyEdit(services, call, edit));
  } catch (cause) {
    if (!(cause instanceof CheckTimeoutError)) throw cause;
    const message = `The edit could not be checked in time, and the request still waits. Try again. Error id: ${services.report(cause, errorContextOf(call))}.`;
    throw new CountersignError('invalid_edit', message, { cause });
  }
}

function requireOpen(call: CallState, decision: Answer['decision'], now: number): void {
  if (decision !== 'approved' && isRevocable(call)) return;
  const status = approvalStatusAt(call, now);
  if (status === 'expired') throw new CountersignError('expired', 'This request has expired. The call did not run.');
  if (status !== 'pending')
    throw new CountersignError('already_decided', `This request was already ${status}. The first decision stands.`);
}
