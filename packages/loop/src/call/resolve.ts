import type { Principal } from '@countersign/core';
import { nearestName, shorten } from '@countersign/core/internal';
import type { BoundTool } from '../setup/bind-tool.js';
import type { Environment } from '../setup/environment.js';
import { boundTo, toolsIn } from '../setup/registry.js';
import type { CallState } from '../state/call.js';
import { offeredTools } from './authorize.js';
import { denied, failed } from './outcomes.js';
import { refuse, type Refused } from './verdict.js';

/** A call that has been bound once is found by its binding ID from then on, so that its tool can be renamed. */
export function resolve(env: Environment, call: CallState): BoundTool | undefined {
  const tools = toolsIn(env.registry, call);
  const bindingId = (call.request ?? call.started)?.bindingId;
  if (bindingId === undefined) return tools.get(call.name);
  const tool = boundTo(env.registry, call, bindingId);
  return tool && tools.get(tool.spec.name);
}

export async function refuseUnresolved(
  env: Environment,
  call: CallState,
  principal: Principal | undefined,
): Promise<Refused> {
  if (call.request ?? call.started) return refuse(denied(env, 'changed', 'its tool no longer exists.'));
  // Only what this caller is offered may be named to them.
  const names = (await offeredTools(env, principal, call)).map(({ name }) => name);
  const near = nearestName(call.name, names);
  const hint = near ? `Did you mean "${near}"?` : `The tools are: ${names.join(', ') || 'none'}.`;
  return refuse(failed(env, 'unknown_tool', `There is no tool ${JSON.stringify(shorten(call.name, 130))}. ${hint}`));
}
