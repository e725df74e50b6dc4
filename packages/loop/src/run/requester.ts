import type { Principal } from '@countersign/core';
import type { Requester } from '../call/call-site.js';
import { requirePrincipal, sameIdentity } from '../log/principal.js';
import type { Needs } from '../setup/services.js';

type RefreshServices = Needs<'options' | 'runAs'>;

/** A principal as they are now, or undefined if they are gone. Rejects if `refreshPrincipal` does. */
export async function refreshed(
  { options: { refreshPrincipal }, runAs }: RefreshServices,
  stored: Principal | undefined,
): Promise<Pick<Requester, 'principal'> | undefined> {
  if (!stored || !refreshPrincipal) return { principal: stored };
  const given = await runAs(stored, async () => refreshPrincipal(stored));
  const principal = given ? requirePrincipal(given, 'The result of refreshPrincipal') : undefined;
  return principal && sameIdentity(principal, stored) ? { principal } : undefined;
}

/** Who a stored call runs as now. With no way to ask who they are now, who they were when last seen must also do. */
export async function currentRequester(
  services: RefreshServices,
  stored: Principal | undefined,
  lastSeen: Principal | undefined,
): Promise<Requester | undefined> {
  const current = await refreshed(services, stored);
  if (!current) return undefined;
  const { principal } = current;
  const mayBeStale = !services.options.refreshPrincipal && JSON.stringify(lastSeen) !== JSON.stringify(principal);
  return { principal, views: mayBeStale ? [principal, lastSeen] : [principal] };
}
