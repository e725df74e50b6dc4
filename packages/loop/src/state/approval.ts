import { deepFreeze } from '@countersign/core/internal';
import type { ApprovalDecided, ApprovalRequested, Logged, PinnedInput } from '../log/log-event.js';
import type { ApprovalStatus } from '../ports/store.js';

/** What the log says of a call's approval. Both are absent for a call that never asked. */
export interface ApprovalState {
  request?: Logged<ApprovalRequested>;
  decision?: Logged<ApprovalDecided>;
}

/** The first request and the first decision stand. */
export function foldApproval(approval: ApprovalState, event: Logged<ApprovalRequested | ApprovalDecided>): void {
  deepFreeze(event.type === 'approval.requested' ? event.requester : event.by);
  if (event.type === 'approval.requested') approval.request ??= event;
  else approval.decision ??= event;
}

export const isApproved = ({ decision }: ApprovalState): boolean => decision?.decision === 'approved';

export const expiryOf = ({ request }: ApprovalState): number => request?.expiresAt ?? Infinity;

/** A request expires without an append, so this may be ahead of the log. */
export function approvalStatusAt(approval: ApprovalState, now: number): ApprovalStatus {
  return approval.decision?.decision ?? (expiryOf(approval) <= now ? 'expired' : 'pending');
}

/** The input that was put to the approver, with their edit. */
export function requestedInput({ request, decision }: ApprovalState): PinnedInput | undefined {
  return decision?.edit ?? request;
}
