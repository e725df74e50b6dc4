import type { Principal, ToolSpec } from '@countersign/core';
import { toolsIn, type Scope } from '../setup/registry.js';
import type { Needs } from '../setup/services.js';

export type OfferServices = Needs<'registry' | 'options' | 'runAs' | 'report'>;

/** The specs that a caller is offered. */
export async function offeredTools(
  { registry, options: { authorize: allows }, runAs, report }: OfferServices,
  principal: Principal | undefined,
  scope: Scope,
): Promise<ToolSpec[]> {
  const specs = Array.from(toolsIn(registry, scope).values(), (tool) => tool.spec);
  if (!allows) return specs;
  const ctx = { principal, agent: scope.agent };
  const answers = await Promise.all(
    specs.map((spec) =>
      runAs(principal, async () => allows(spec, ctx)).catch((error: unknown) => report(error, { tool: spec.name })),
    ),
  );
  return specs.filter((_, i) => answers[i] === true);
}
