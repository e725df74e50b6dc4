import type { ToolSpec } from '@countersign/core';
import type { BoundTool } from '../setup/bind-tool.js';
import type { Environment } from '../setup/environment.js';
import type { AuthorizeContext } from '../setup/options.js';
import { toolsIn, type Scope } from '../setup/registry.js';
import type { CallState } from '../state/call.js';
import { denied, masked } from './outcomes.js';
import { refuse, type Refused } from './verdict.js';

/** Refuses the call unless each of `principals` may use the tool. */
export async function authorize(
  env: Environment,
  call: CallState,
  tool: BoundTool,
  principals: readonly AuthorizeContext['principal'][],
): Promise<Refused | undefined> {
  const allows = env.options.authorize;
  if (!allows) return undefined;
  try {
    for (const principal of principals) {
      if ((await allows(tool.spec, { principal, agent: call.agent })) === true) continue;
      return refuse(denied(env, 'forbidden', `the caller is not allowed to use ${call.name}.`));
    }
    return undefined;
  } catch (error) {
    return refuse(
      masked(env, call, 'policy_failed', 'This call did not run: its authorisation could not be checked.', error),
    );
  }
}

/** The specs that a caller is offered. */
export async function offeredTools(
  env: Environment,
  principal: AuthorizeContext['principal'],
  scope: Scope,
): Promise<ToolSpec[]> {
  const ctx = { principal, agent: scope.agent };
  const specs = Array.from(toolsIn(env.registry, scope).values(), (tool) => tool.spec);
  const allows = env.options.authorize;
  if (!allows) return specs;
  const verdicts = await Promise.all(
    specs.map(async (spec) => {
      try {
        return await env.runAs(principal, async () => allows(spec, ctx));
      } catch (error) {
        env.report(error, { tool: spec.name });
        return false;
      }
    }),
  );
  return specs.filter((_, i) => verdicts[i] === true);
}
