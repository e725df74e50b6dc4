import type { Cleared } from '../gates/apply-gates.js';
import { refuse, type Refusal } from '../gates/gate.js';
import type { Waiting } from '../gates/request-approval.js';
import { failed } from '../log/outcomes.js';
import type { CallState } from '../state/call.js';
import { maskError, type MaskServices } from './mask-error.js';

/** What steps 1 to 5 make of a call. They write nothing. */
export type Verdict = Cleared | Waiting | Refusal;

const FAILURES = {
  authorize: ['policy_failed', 'its authorisation could not be checked'],
  arguments: ['tool_failed', 'its arguments could not be checked'],
  gates: ['policy_failed', 'its approval policy failed'],
  context: ['policy_failed', "the caller's context could not be set up"],
} as const;

/** The verdict on a call whose check threw, and so gave no answer either way. */
export function checkFailed(
  services: MaskServices,
  call: CallState,
  check: keyof typeof FAILURES,
  error: unknown,
): Refusal {
  const [code, why] = FAILURES[check];
  return refuse(maskError(services, call, code, `This call did not run: ${why}.`, error));
}

export function checksTimedOut({ limits }: MaskServices): Refusal {
  return refuse(failed(limits, 'policy_failed', 'This call did not run: its checks did not finish in time.'));
}
