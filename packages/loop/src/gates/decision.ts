import { denied } from '../log/outcomes.js';
import { addedRules, checkApproverRule, checkRoles } from './approver-rules.js';
import { PASS, refuse, type Gate, type Refusal } from './gate.js';

/** Refuses an approved call whose decision does not satisfy a policy that has been tightened since the request. */
export const decisionGate: Gate = async (services, { call, tool, valid }) => {
  if (!call.decision) return PASS;
  const changed = (why: string): Refusal => refuse(denied(services.limits, 'changed', why));
  const { by, edit } = call.decision;
  const locked = Object.keys(edit?.changes ?? {}).find((field) => !tool.editable.includes(field));
  if (locked !== undefined) return changed(`the approver changed ${locked}, which may no longer be edited.`);
  if (addedRules(services.registry, call).length === 0) return PASS;
  const problem = checkRoles(services.registry, call, by) ?? (await checkApproverRule(services, call, by, valid.input));
  return problem ? changed(`its approval no longer counts, because ${problem}.`) : PASS;
};
