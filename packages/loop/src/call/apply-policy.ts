import type { Principal, ToolContext } from '@countersign/core';
import { shorten } from '@countersign/core/internal';
import { whyApprovalFails } from '../approvals/still-holds.js';
import { matchesSnapshot, pinInput, snapshotOf } from '../input/pin-input.js';
import { sensitivePaths } from '../input/sensitive-paths.js';
import type { Drive } from '../run/drive.js';
import type { BoundTool } from '../setup/bind-tool.js';
import type { PolicyCall } from '../setup/options.js';
import { finalInput, type CallState } from '../state/call.js';
import { parkedOn } from '../state/session.js';
import { CallContext } from './call-context.js';
import { denied, masked } from './outcomes.js';
import { refuse, type Asks, type Cleared, type Validated, type Verdict } from './verdict.js';

const MAX_SUMMARY_CHARS = 2000;

interface Subject {
  readonly call: CallState;
  readonly tool: BoundTool;
  readonly principal: Principal | undefined;
  readonly valid: Validated;
}

/** Decides whether a valid call runs, waits or is refused. Any failure to decide refuses it. */
export async function applyPolicy(drive: Drive, subject: Subject): Promise<Verdict> {
  const { env } = drive;
  const { call, tool, principal, valid } = subject;
  // An approval outlasts the parking: its claim waits for the settlement.
  if (!call.request && !tool.spec.readOnly && parkedOn(drive.state)) {
    const why = 'the outcome of an earlier approved call is unknown, and nothing may be changed until it is settled.';
    return refuse(denied(env, 'forbidden', why));
  }
  try {
    const ctx = new CallContext(drive, call, principal);
    const ruling = env.options.policy ? await askRuntime(drive, subject, ctx) : 'allow';
    if (ruling === 'deny') return refuse(denied(env, 'forbidden', 'the policy does not allow it.'));
    if (call.request) return await release(drive, subject);
    const asks = (tool.spec.approval.kind !== 'never' && (await askLayers(tool, valid.input, ctx))) || ruling === 'ask';
    return asks
      ? await request(subject, ctx)
      : { kind: 'run', tool, principal, input: valid.input, record: recordOf(subject) };
  } catch (error) {
    return refuse(masked(env, call, 'policy_failed', 'This call did not run: its approval policy failed.', error));
  }
}

async function askRuntime({ env }: Drive, { tool, valid }: Subject, ctx: ToolContext): Promise<string> {
  const call = { name: tool.spec.name, tool: tool.spec, input: valid.input } as PolicyCall;
  const ruling: unknown = await env.options.policy!(call, ctx);
  if (ruling === 'allow' || ruling === 'ask' || ruling === 'deny') return ruling;
  throw new TypeError(`policy gave ${String(ruling)} for ${call.name}. Return 'allow', 'ask' or 'deny'.`);
}

/** Every predicate is asked, so that a broken one blocks the call whatever the others say. */
async function askLayers(tool: BoundTool, input: unknown, ctx: ToolContext): Promise<boolean> {
  let asks = false;
  for (const { kind, value: id } of tool.layers) {
    const answer = kind === 'dynamic' ? await tool.functions.get(id!)!(input, ctx) : kind === 'always';
    if (typeof answer !== 'boolean') {
      throw new TypeError(
        `The approval predicate "${id}" gave a value of type ${typeof answer}. Return true or false.`,
      );
    }
    asks ||= answer;
  }
  return asks;
}

async function request({ call, tool, principal, valid }: Subject, ctx: ToolContext): Promise<Asks> {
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
      ...(principal && { requester: principal }),
      approvers: tool.approvers,
      editable: tool.editable,
    },
  };
}

async function release({ env }: Drive, { call, tool, principal, valid }: Subject): Promise<Verdict> {
  const problem = await whyApprovalFails(env, call, tool, valid.input);
  if (problem) return refuse(denied(env, 'changed', problem));
  // Last, because `policy` and the approver rules have had their hands on the input.
  if (!matchesSnapshot(valid.input, finalInput(call)!.input)) {
    return refuse(denied(env, 'changed', 'its input is no longer the one that was approved.'));
  }
  return { kind: 'run', tool, principal, input: valid.input, record: {} };
}

/** A call that may act twice under one key is pinned, so that it does so with one input. */
function recordOf({ tool, valid }: Subject): Cleared['record'] {
  const repairs = valid.repairs.length > 0 && { repairs: valid.repairs };
  if (tool.spec.idempotent && !tool.spec.readOnly) {
    return { ...pinInput(tool, valid.arguments, valid.input), fingerprint: tool.fingerprint, ...repairs };
  }
  const input = snapshotOf(valid.input);
  return { input, ...(tool.hasSensitive && { sensitive: sensitivePaths(tool.spec, input) }), ...repairs };
}
