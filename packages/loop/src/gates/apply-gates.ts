import type { Principal } from '@countersign/core';
import type { BoundTool } from '../setup/bind-tool.js';
import { approvalGate } from './approval.js';
import { decisionGate } from './decision.js';
import { exactInputGate } from './exact-input.js';
import type { ClaimFields, Gate, GateCall, GateServices, GateVerdict, Refusal } from './gate.js';
import { parkingGate } from './parking.js';
import { policyGate } from './policy.js';
import { repeatGate } from './repeat.js';
import { requestApproval, type Waiting } from './request-approval.js';

/** A call that every gate has let through. */
export interface Cleared {
  readonly kind: 'run';
  readonly tool: BoundTool;
  readonly principal: Principal | undefined;
  readonly input: unknown;
  readonly claim: ClaimFields;
}

// The input's gate is last, because the application's functions in the others could change the input.
const GATES: readonly Gate[] = [parkingGate, policyGate, approvalGate, repeatGate, decisionGate, exactInputGate];

/** The first refusal ends it. Otherwise the call waits if any gate asks, and runs if none does. Throws if a gate does. */
export async function applyGates(services: GateServices, subject: GateCall): Promise<Cleared | Waiting | Refusal> {
  let willAsk = false;
  const claim: ClaimFields = {};
  for (const gate of GATES) {
    const answer = gate(services, subject, willAsk);
    const verdict: GateVerdict = 'kind' in answer ? answer : await answer;
    if (verdict.kind === 'refuse') return verdict;
    if (verdict.kind === 'ask') willAsk = true;
    else if (verdict.claim) Object.assign(claim, verdict.claim);
  }
  if (willAsk) return requestApproval(subject);
  return { kind: 'run', tool: subject.tool, principal: subject.ctx.principal, input: subject.valid.input, claim };
}
