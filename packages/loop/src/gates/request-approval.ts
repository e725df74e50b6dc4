import { shorten } from '@countersign/core/internal';
import { pinInput } from '../input/pin-input.js';
import type { ApprovalRequested } from '../log/log-event.js';
import type { GateCall } from './gate.js';

const MAX_SUMMARY_CHARS = 2000;

/** A call that waits. Its request is signed, and its expiry is counted, when it is appended. */
export interface Waiting {
  readonly kind: 'ask';
  readonly request: ApprovalRequested;
  readonly expiresInMs: number | undefined;
}

export async function requestApproval({ call, tool, valid, ctx }: GateCall): Promise<Waiting> {
  const { name, bindingId } = tool.spec;
  const pinned = pinInput(tool, valid.arguments, valid.input);
  const given = tool.layers.find((layer) => layer.summary !== undefined)?.summary ?? `Run ${name}`;
  const summary = typeof given === 'string' ? given : await tool.functions.get(given.value)!(valid.input, ctx);
  if (typeof summary !== 'string') throw new TypeError(`The approval summary of ${name} must return text.`);
  return {
    kind: 'ask',
    expiresInMs: tool.expiresInMs,
    request: {
      type: 'approval.requested',
      callId: call.id,
      tool: name,
      bindingId,
      fingerprint: tool.fingerprint,
      ...pinned,
      repairs: valid.repairs,
      summary: shorten(summary, MAX_SUMMARY_CHARS),
      ...(ctx.principal && { requester: ctx.principal }),
      approvers: tool.approvers,
      editable: tool.editable,
    },
  };
}
