import type { JsonObject, Principal, Repair } from '@countersign/core';
import type { ApprovalRequested, Outcome, PinnedInput } from '../log/log-event.js';
import type { BoundTool } from '../setup/bind-tool.js';

/** Arguments that have passed validation. */
export interface Validated {
  readonly arguments: JsonObject;
  readonly input: unknown;
  readonly repairs: readonly Repair[];
}

export interface Cleared {
  readonly kind: 'run';
  readonly tool: BoundTool;
  readonly principal: Principal | undefined;
  readonly input: unknown;
  /** What `call.started` records of the input. Nothing, where an approval request has it. */
  readonly record: Partial<PinnedInput> & { readonly repairs?: readonly Repair[]; readonly fingerprint?: string };
}

export interface Refused {
  readonly kind: 'refuse';
  readonly outcome: Outcome;
}

export interface Asks {
  readonly kind: 'ask';
  readonly request: ApprovalRequested;
  readonly expiresInMs: number | undefined;
}

/** What the steps before the claim make of a call. They write nothing. */
export type Verdict = Cleared | Refused | Asks;

export const refuse = (outcome: Outcome): Refused => ({ kind: 'refuse', outcome });
