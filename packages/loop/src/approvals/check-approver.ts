import type { Principal } from '@countersign/core';
import { cloneJson } from '@countersign/core/internal';
import { checkApproverRule, checkRoles, type ApproverRuleServices } from '../gates/approver-rules.js';
import { rebuildInput } from '../input/rebuild-input.js';
import type { PinnedInput } from '../log/log-event.js';
import { requestedTool } from '../setup/registry.js';
import type { Needs } from '../setup/services.js';
import type { CallState } from '../state/call.js';

export type ApproverServices = ApproverRuleServices & Needs<'runAs' | 'runCheck'>;

/** Runs validators or approver rules for a waiting call, in the same context as its first checks. */
export function inRequesterContext<T>(services: ApproverServices, call: CallState, work: () => Promise<T>): Promise<T> {
  const tool = requestedTool(services.registry, call)?.spec;
  const principal = call.request!.requester;
  return tool ? services.runCheck({ callId: call.id, tool, principal }, work) : services.runAs(principal, work);
}

/** Why the principal may not decide the call with this input, by every rule. */
export async function checkApprover(
  services: ApproverServices,
  call: CallState,
  by: Principal | undefined,
  pinned: PinnedInput = call.request!,
): Promise<string | undefined> {
  return (
    checkRoles(services.registry, call, by) ??
    checkApproverRule(services, call, by, () => inputOf(services, call, pinned))
  );
}

/** A rule is written for the real input. Where that cannot be rebuilt the call will not run, and the snapshot serves. */
async function inputOf({ registry, limits }: ApproverServices, call: CallState, pinned: PinnedInput): Promise<unknown> {
  const tool = requestedTool(registry, call);
  const rebuilt = tool && (await rebuildInput(tool, pinned, limits));
  return rebuilt && 'input' in rebuilt ? rebuilt.input : cloneJson(pinned.input);
}
