import { ToolError } from '@countersign/core';
import type { Cleared } from '../gates/apply-gates.js';
import { refuse, type Refusal } from '../gates/gate.js';
import type { Waiting } from '../gates/request-approval.js';
import type { CallDeferred, DeferralCause } from '../log/log-event.js';
import { failed } from '../log/outcomes.js';
import { backoffMs } from '../setup/limits.js';
import { isApproved } from '../state/approval.js';
import { failuresOf, type CallState } from '../state/call.js';
import { errorContextOf, maskError, type MaskServices } from './mask-error.js';

/** An approved call that cannot run now, and stays approved. */
export interface Deferral {
  readonly kind: 'defer';
  readonly cause: DeferralCause;
}

/** A check that does not let its call go on. */
export type Stopped = Refusal | Deferral;

/** What steps 1 to 5 make of a call. They write nothing. */
export type Verdict = Cleared | Waiting | Stopped;

/** From a check: the caller has made too many calls. It is nobody's fault, and passes. */
export class RateLimitError extends Error {}

const FAILURES = {
  authorize: ['policy_failed', 'its authorisation could not be checked'],
  arguments: ['tool_failed', 'its arguments could not be checked'],
  gates: ['policy_failed', 'its approval policy failed'],
  context: ['policy_failed', "the caller's context could not be set up"],
} as const;

/**
 * The verdict on a call whose check threw. An approval is spent only by a handler that started or by a real refusal,
 * which a `ToolError` is. Any other exception may be a passing failure.
 */
export function checkFailed(
  services: MaskServices,
  call: CallState,
  check: keyof typeof FAILURES,
  error: unknown,
): Stopped {
  if (isApproved(call) && !(error instanceof ToolError)) return deferCheck(services, call, error);
  const [code, why] = FAILURES[check];
  if (error instanceof RateLimitError)
    return refuse(failed(services.limits, code, 'This call did not run: too many calls were made. Try again later.'));
  return refuse(maskError(services, call, code, `This call did not run: ${why}.`, error));
}

export function checksTimedOut(services: MaskServices, call: CallState): Stopped {
  const { limits } = services;
  if (!isApproved(call))
    return refuse(failed(limits, 'policy_failed', 'This call did not run: its checks did not finish in time.'));
  return deferCheck(
    services,
    call,
    new Error(`The checks of ${call.name} gave no answer in ${limits.checkTimeoutMs} ms. It stays approved.`),
  );
}

function deferCheck({ report }: MaskServices, call: CallState, error: unknown): Deferral {
  report(error, errorContextOf(call));
  return { kind: 'defer', cause: 'check_failed' };
}

/** Each deferral makes workers wait longer. A missing tool does not, since another worker may have it now. */
export function deferralOf(call: CallState, cause: DeferralCause, now: number): CallDeferred {
  const retryAt = cause === 'tool_missing' ? now : now + backoffMs(failuresOf(call));
  return { type: 'call.deferred', callId: call.id, cause, retryAt };
}
