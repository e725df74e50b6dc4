import { addedRules, whyNotEntitled } from '../gates/approver-rules.js';
import type { BoundTool } from '../setup/bind-tool.js';
import type { Environment } from '../setup/environment.js';
import type { CallState } from '../state/call.js';

/** Why a decision does not release its call under a policy that has been tightened since the request, if it does not. */
export async function whyApprovalFails(
  env: Environment,
  call: CallState,
  tool: BoundTool,
  input: unknown,
): Promise<string | undefined> {
  const { by, edit } = call.decision!;
  const locked = Object.keys(edit?.changes ?? {}).find((field) => !tool.editable.includes(field));
  if (locked !== undefined) return `the approver changed ${locked}, which may no longer be edited.`;
  if (addedRules(env, call).length === 0) return undefined;
  const problem = await whyNotEntitled(env, call, by, () => input);
  return problem && `its approval no longer counts, because ${problem}.`;
}
