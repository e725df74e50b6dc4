// Who may decide a request. Both the rules that were logged with it and the tool's present rules apply, so that a
// deploy can tighten them and never relax them.
import type { Principal } from '@countersign/core';
import { canonicalJson, cloneJson, type FunctionRef } from '@countersign/core/internal';
import { rebuildInput } from '../input/rebuild-input.js';
import type { ApproverRef, PinnedInput } from '../log/log-event.js';
import { rolesOf, sameIdentity, tenantOf } from '../log/principal.js';
import { race } from '../ports/race.js';
import { ownEntry, type BoundFunction } from '../setup/bind-tool.js';
import type { Environment } from '../setup/environment.js';
import { toolOf } from '../setup/registry.js';
import type { CallState } from '../state/call.js';

const isRoles = (rule: ApproverRef): rule is readonly string[] => Array.isArray(rule);

/** Runs validators or approver rules for a waiting call, in the same context as its first checks. */
export function asCheckOf<T>(env: Environment, call: CallState, next: () => Promise<T>): Promise<T> {
  const tool = toolOf(env, call)?.spec;
  const principal = call.request!.requester;
  return tool ? env.around({ callId: call.id, tool, principal }, next) : env.runAs(principal, next);
}

/** The tool's present rules that were not logged with the request. */
export function addedRules(env: Environment, call: CallState): ApproverRef[] {
  const logged = call.request!.approvers.map(canonicalJson);
  return toolOf(env, call)?.approvers.filter((rule) => !logged.includes(canonicalJson(rule))) ?? [];
}

const rulesOf = (env: Environment, call: CallState): ApproverRef[] => [
  ...call.request!.approvers,
  ...addedRules(env, call),
];

export function isConfirmation(env: Environment, call: CallState): boolean {
  return rulesOf(env, call).length === 0;
}

export function isRequester(call: CallState, principal: Principal | undefined): boolean {
  const { requester } = call.request!;
  return requester !== undefined && sameIdentity(requester, principal);
}

/** False for another tenant, to whom the request does not exist. */
export function isInScope(env: Environment, call: CallState, principal: Principal | undefined): boolean {
  const { requester } = call.request!;
  return (!requester && isConfirmation(env, call)) || tenantOf(requester) === tenantOf(principal);
}

/** Why the principal may not decide, by the rules that need no input. Undefined when those allow it. */
export function whyNotEligible(env: Environment, call: CallState, by: Principal | undefined): string | undefined {
  if (!isInScope(env, call, by)) return 'it belongs to another tenant';
  if (isConfirmation(env, call)) {
    return !call.request!.requester || isRequester(call, by) ? undefined : 'only its requester may confirm it';
  }
  if (!by || isRequester(call, by)) return 'it needs someone other than its requester';
  const roles = rolesOf(by);
  const unmet = rulesOf(env, call)
    .filter(isRoles)
    .find((rule) => !rule.some((role) => roles.includes(role)));
  return unmet && `it needs the role ${unmet.join(' or ')}`;
}

/** Why the principal may not decide, by every rule. `input` is asked for only if a rule is a function. */
export async function whyNotEntitled(
  env: Environment,
  call: CallState,
  by: Principal | undefined,
  input: () => unknown = () => inputOf(env, call, call.request!),
): Promise<string | undefined> {
  const ineligible = whyNotEligible(env, call, by);
  const refs = rulesOf(env, call).filter((rule): rule is FunctionRef => !isRoles(rule));
  if (ineligible !== undefined || refs.length === 0) return ineligible;
  const { tool, requester } = call.request!;
  try {
    const request = { input: await input(), tool, requester };
    for (const { value: id } of refs) {
      const rule =
        toolOf(env, call)?.functions.get(id) ?? (ownEntry(env.options.predicates, id) as BoundFunction | undefined);
      if (!rule) return `its approver rule "${id}" is no longer bound`;
      const answer = await race(Promise.resolve(rule(by, request)), env.limits.timeoutMs, undefined);
      if (typeof answer === 'string') throw new Error(`The approver rule "${id}" gave no answer in time.`);
      if (answer.value !== true) return 'its approver rule does not allow them';
    }
    return undefined;
  } catch (error) {
    return `its approver rule failed (error id ${env.report(error, { callId: call.id, tool })})`;
  }
}

/** A rule is written for the real input. Where that cannot be rebuilt the call will not run, and the snapshot serves. */
export async function inputOf(env: Environment, call: CallState, pinned: PinnedInput): Promise<unknown> {
  const tool = toolOf(env, call);
  const rebuilt = tool && (await rebuildInput(tool, pinned, env.limits));
  return rebuilt && 'input' in rebuilt ? rebuilt.input : cloneJson(pinned.input);
}
