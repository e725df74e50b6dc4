// Who may decide a request. Both the rules that were logged with it and the tool's present rules apply, so that a
// deploy can tighten them and never relax them.
import type { Principal } from '@countersign/core';
import { canonicalJson, type FunctionRef } from '@countersign/core/internal';
import type { ApproverRef } from '../log/log-event.js';
import { rolesOf, sameIdentity, tenantOf } from '../log/principal.js';
import { ownEntry, type BoundFunction } from '../setup/bind-tool.js';
import { requestedTool, type Registry } from '../setup/registry.js';
import type { Needs } from '../setup/services.js';
import type { CallState } from '../state/call.js';

export type ApproverRuleServices = Needs<'options' | 'registry'>;

const isRoles = (rule: ApproverRef): rule is readonly string[] => Array.isArray(rule);

/** The tool's present rules that were not logged with the request. */
export function addedRules(registry: Registry, call: CallState): ApproverRef[] {
  const logged = call.request!.approvers.map(canonicalJson);
  return requestedTool(registry, call)?.approvers.filter((rule) => !logged.includes(canonicalJson(rule))) ?? [];
}

const rulesOf = (registry: Registry, call: CallState): ApproverRef[] => [
  ...call.request!.approvers,
  ...addedRules(registry, call),
];

export function isConfirmation(registry: Registry, call: CallState): boolean {
  return rulesOf(registry, call).length === 0;
}

export function isRequester(call: CallState, principal: Principal | undefined): boolean {
  const { requester } = call.request!;
  return requester !== undefined && sameIdentity(requester, principal);
}

/** False for another tenant, to whom the request does not exist. */
export function isInScope(registry: Registry, call: CallState, principal: Principal | undefined): boolean {
  const { requester } = call.request!;
  return (!requester && isConfirmation(registry, call)) || tenantOf(requester) === tenantOf(principal);
}

/** Why the principal may not decide, by who they are: their tenant, their roles, and whether they asked. Undefined when those allow it. */
export function checkRoles(registry: Registry, call: CallState, by: Principal | undefined): string | undefined {
  if (!isInScope(registry, call, by)) return 'it belongs to another tenant';
  if (isConfirmation(registry, call)) {
    return !call.request!.requester || isRequester(call, by) ? undefined : 'only its requester may confirm it';
  }
  if (!by || isRequester(call, by)) return 'it needs someone other than its requester';
  const roles = rolesOf(by);
  const unmet = rulesOf(registry, call)
    .filter(isRoles)
    .find((rule) => !rule.some((role) => roles.includes(role)));
  return unmet && `it needs the role ${unmet.join(' or ')}`;
}

export const hasApproverRule = (registry: Registry, call: CallState): boolean =>
  !rulesOf(registry, call).every(isRoles);

/** Why the rules that are functions do not let the principal decide. Rejects if one of them does. */
export async function checkApproverRule(
  { registry, options }: ApproverRuleServices,
  call: CallState,
  by: Principal | undefined,
  input: unknown,
): Promise<string | undefined> {
  const { tool, requester } = call.request!;
  for (const { value: id } of rulesOf(registry, call).filter((rule): rule is FunctionRef => !isRoles(rule))) {
    const rule =
      requestedTool(registry, call)?.functions.get(id) ??
      (ownEntry(options.predicates, id) as BoundFunction | undefined);
    if (!rule) return `its approver rule "${id}" is no longer bound`;
    if ((await rule(by, { input, tool, requester })) !== true) return 'its approver rule does not allow them';
  }
  return undefined;
}
