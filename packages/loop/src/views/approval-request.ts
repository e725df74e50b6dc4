import type { JsonObject, Principal } from '@countersign/core';
import { cloneJson } from '@countersign/core/internal';
import { approvalIdOf, sessionIdOf } from '../log/ids.js';
import type { ApprovalStatus, CallStatus } from '../ports/store.js';
import { approvalStatusAt } from '../state/approval.js';
import { statusAt, type CallState } from '../state/call.js';
import type { Redactor } from './redaction.js';

export interface ApprovalDecision {
  /** Absent when the request expired, or when a call with no principal was confirmed inline. */
  readonly by?: Principal;
  readonly at: string;
  /** An approver's comment, or the reason for a rejection. */
  readonly comment?: string;
  /** The fields that the approver changed, with their new values. */
  readonly edit?: JsonObject;
}

/** Times are ISO text. */
export interface ApprovalRequest {
  readonly id: string;
  readonly sessionId: string;
  readonly callId: string;
  readonly tool: string;
  /** The requester decides a confirmation. Someone else decides a countersignature. */
  readonly kind: 'confirmation' | 'countersignature';
  /** Every validated field, as proposed. An edit is in `decision`. */
  readonly input: JsonObject;
  readonly summary: string;
  readonly requester?: Principal;
  readonly editable: readonly string[];
  readonly status: ApprovalStatus;
  /** How the call itself stands. */
  readonly callStatus: CallStatus;
  readonly requestedAt: string;
  readonly expiresAt?: string;
  readonly decision?: ApprovalDecision;
}

export const isoTime = (ms: number): string => new Date(ms).toISOString();

export function approvalRequestOf(call: CallState, now: number): ApprovalRequest {
  const { tool, approvers, input, summary, requester, editable, at, expiresAt } = call.request!;
  const { decision } = call;
  return cloneJson({
    id: approvalIdOf(call.id),
    sessionId: sessionIdOf(call.id),
    callId: call.id,
    tool,
    kind: approvers.length === 0 ? 'confirmation' : 'countersignature',
    input,
    summary,
    ...(requester && { requester }),
    editable,
    status: approvalStatusAt(call, now),
    callStatus: statusAt(call, now),
    requestedAt: isoTime(at),
    ...(expiresAt !== undefined && { expiresAt: isoTime(expiresAt) }),
    ...(decision && {
      decision: {
        ...(decision.by && { by: decision.by }),
        at: isoTime(decision.at),
        ...(decision.comment !== undefined && { comment: decision.comment }),
        ...(decision.edit && { edit: decision.edit.changes }),
      },
    }),
  });
}

export function redactRequest(request: ApprovalRequest, hide: Redactor): ApprovalRequest {
  const { input, summary, decision } = request;
  return {
    ...request,
    input: hide.input(input),
    summary: hide.echoes(summary),
    ...(decision && {
      decision: {
        ...decision,
        ...(decision.comment !== undefined && { comment: hide.echoes(decision.comment) }),
        ...(decision.edit && { edit: hide.input(decision.edit) }),
      },
    }),
  };
}
