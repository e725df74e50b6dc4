import type { Principal, ToolSpec } from '@countersign/core';
import { race } from '../ports/race.js';
import type { AuthorizeContext } from '../setup/options.js';
import { toolsIn, type Registry, type Scope } from '../setup/registry.js';
import type { Needs } from '../setup/services.js';

export type OfferServices = Needs<'registry' | 'options' | 'runAs' | 'report' | 'clock' | 'limits'>;

function isAllowed(
  { options: { authorize: allows }, runAs }: OfferServices,
  tool: ToolSpec,
  ctx: AuthorizeContext,
): Promise<boolean> {
  return runAs(ctx.principal, async () => !allows || (await allows(tool, ctx)) === true);
}

/** Rejects if `authorize` throws, or gives no answer in time. */
export async function isAllowedInTime(
  services: OfferServices,
  tool: ToolSpec,
  ctx: AuthorizeContext,
): Promise<boolean> {
  const { checkTimeoutMs } = services.limits;
  const first = await race(services.clock, isAllowed(services, tool, ctx), checkTimeoutMs);
  if (typeof first === 'string') throw new Error(`authorize gave no answer for ${tool.name} in ${checkTimeoutMs} ms.`);
  return first.value;
}

/** The specs that `authorize` allows a caller. Each is added to `allowed` as its answer comes. It has no time limit. */
export async function allowedTools(
  services: OfferServices,
  principal: Principal | undefined,
  scope: Scope,
  allowed: Set<ToolSpec> = new Set(),
): Promise<ToolSpec[]> {
  const { registry, options, report } = services;
  const specs = specsIn(registry, scope);
  if (!options.authorize) return specs;
  const ctx = { principal, agent: scope.agent };
  const ask = async (spec: ToolSpec): Promise<unknown> => (await isAllowed(services, spec, ctx)) && allowed.add(spec);
  await Promise.all(specs.map((spec) => ask(spec).catch((error: unknown) => report(error, { tool: spec.name }))));
  return specs.filter((spec) => allowed.has(spec));
}

/** The specs that a caller is offered. A tool for which `authorize` throws, or gives no answer in time, is left out. */
export async function offeredTools(
  services: OfferServices,
  principal: Principal | undefined,
  scope: Scope,
): Promise<ToolSpec[]> {
  const { clock, limits, registry, report } = services;
  const allowed = new Set<ToolSpec>();
  const first = await race(clock, allowedTools(services, principal, scope, allowed), limits.checkTimeoutMs);
  if (typeof first !== 'string') return first.value;
  report(new Error(`authorize gave no answer for some tools in ${limits.checkTimeoutMs} ms, so they are not offered.`));
  return specsIn(registry, scope).filter((spec) => allowed.has(spec));
}

const specsIn = (registry: Registry, scope: Scope): ToolSpec[] =>
  [...toolsIn(registry, scope).values()].map((tool) => tool.spec);
