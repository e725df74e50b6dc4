// Keys under which a store indexes approvals, so that listing reads only what the viewer might be shown. They narrow
// the search and grant nothing: each request that is found is still judged by its own rules.
import type { Principal } from '@countersign/core';
import { digest } from '../log/ids.js';
import type { ApprovalRequested } from '../log/log-event.js';
import { identityOf, rolesOf, tenantOf } from '../log/principal.js';

const ANYONE = 'anyone';
const key = (...parts: (string | undefined)[]): string => digest(JSON.stringify(parts));

export function audiencesOf({ requester, approvers }: ApprovalRequested): string[] {
  if (approvers.length === 0) return [requester ? key('confirms', identityOf(requester)) : ANYONE];
  const tenant = tenantOf(requester);
  // The decider satisfies every rule, so any one list of roles finds them all.
  const roles = approvers.find((rule): rule is string[] => Array.isArray(rule));
  const deciders = roles ? [...new Set(roles)].map((role) => key('role', tenant, role)) : [key('tenant', tenant)];
  return requester ? [...deciders, key('asked', identityOf(requester))] : deciders;
}

export function audiencesFor(viewer: Principal, includeOwn: boolean): string[] {
  const tenant = tenantOf(viewer);
  return [
    ANYONE,
    key('confirms', identityOf(viewer)),
    key('tenant', tenant),
    ...[...new Set(rolesOf(viewer))].map((role) => key('role', tenant, role)),
    ...(includeOwn ? [key('asked', identityOf(viewer))] : []),
  ];
}
