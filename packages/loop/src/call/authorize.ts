import { refuse } from '../gates/gate.js';
import { denied } from '../log/outcomes.js';
import type { MaskServices } from './mask-error.js';
import type { Resolved } from './resolve.js';
import { checkFailed, type Stopped } from './verdict.js';

/** Refuses the call unless its requester may use the tool. It comes before anything that could reveal data. */
export async function authorize(services: MaskServices, { call, tool, views }: Resolved): Promise<Stopped | undefined> {
  const allows = services.options.authorize;
  if (!allows) return undefined;
  try {
    for (const principal of views) {
      if ((await allows(tool.spec, { principal, agent: call.agent })) === true) continue;
      return refuse(denied(services.limits, 'forbidden', `the caller is not allowed to use ${call.name}.`));
    }
    return undefined;
  } catch (error) {
    return checkFailed(services, call, 'authorize', error);
  }
}
