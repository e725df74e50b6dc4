import { CountersignError, type ToolSpec } from '@countersign/core';
import { argumentsText, shorten } from '@countersign/core/internal';
import type { ApprovalRequest, CallOptions, CallResult, RuntimeEvent } from '@countersign/loop';
import { sameIdentity } from '@countersign/loop/internal';
import type { CallToolResult, InputRequiredResult } from '@modelcontextprotocol/server';
import { questionOf } from './confirmation.js';
import type { Exchange } from './exchange.js';
import { Ledger } from './ledger.js';
import { mayWait, offeredTools } from './list-tools.js';
import type { Visit } from './service.js';
import { failure, isOver, toolResultOf } from './tool-result.js';

type Reply = CallToolResult | InputRequiredResult;
type Hooks = Pick<CallOptions, 'signal' | 'onEvent' | 'onApproval'>;

export async function callTool(
  visit: Visit,
  exchange: Exchange,
  name: string,
  args: Record<string, unknown>,
): Promise<Reply> {
  const specs = await offeredTools(visit);
  if (name === visit.statusTool) return redeem(visit, exchange, specs, args.ticket);
  const spec = specs.find((one) => one.name === name);
  if (!spec) throw exchange.refusal(`Unknown tool: ${JSON.stringify(shorten(name, 130))}`);

  const call = { name, arguments: args, principal: visit.principal, agent: visit.agent };
  const read = mayWait(visit, spec) ? argumentsText(args, visit.host.limits) : undefined;
  if (read && 'text' in read) {
    const ledger = new Ledger(visit, name, read.text);
    return carryOn(visit, exchange, spec, ledger, (hooks) => callOnce(visit, ledger, { ...call, ...hooks }));
  }
  const result = await visit.runtime.call({ ...call, signal: exchange.signal, onEvent: exchange.onEvent });
  return exchange.project(toolResultOf(result, spec, visit.statusTool), spec);
}

/** Joins the identical call that waits, if there is one. Calls that need no approval are never merged. */
async function callOnce({ runtime }: Visit, ledger: Ledger, options: CallOptions): Promise<CallResult> {
  for (;;) {
    const { key } = await ledger.current();
    let isOwn = false;
    const onEvent = (event: RuntimeEvent): unknown => {
      isOwn ||= event.type === 'call.started' || event.type === 'call.finished';
      return options.onEvent?.(event);
    };
    const onApproval = async (request: ApprovalRequest): Promise<boolean | undefined> => {
      // The user may take minutes, and the ledger must not be pruned meanwhile.
      await ledger.hold(key, request.id);
      return options.onApproval?.(request);
    };
    const result = await runtime.call({ ...options, key, onEvent, onApproval });
    if (result.approvalId) return ledger.hold(key, result.approvalId).then(() => result);
    const released = ledger.release((entry) => entry.key === key);
    // The call has run, so a store that fails now must not hide its result. The next repeat releases the key.
    if (isOwn || options.signal?.aborted)
      return released.then(
        () => result,
        () => result,
      );
    await released;
  }
}

async function redeem(visit: Visit, exchange: Exchange, specs: readonly ToolSpec[], ticket: unknown): Promise<Reply> {
  if (typeof ticket !== 'string') return failure('"ticket" must be the text that the waiting call returned.');
  const found = await findCall(visit, ticket);
  const spec = specs.find(({ bindingId }) => bindingId === found?.bindingId);
  if (!found || !spec) return failure('There is no such ticket.');
  const viewer = visit.principal && { for: visit.principal };
  return carryOn(visit, exchange, spec, found.ledger, async (hooks) => {
    const { calls } = await visit.runtime.resume(found.sessionId, { ...hooks, ...viewer });
    return calls[0]!;
  });
}

async function findCall(
  visit: Visit,
  ticket: string,
): Promise<{ sessionId: string; bindingId: string; ledger: Ledger } | undefined> {
  try {
    // Not `{ for }`: that also finds what the principal may approve, and a ticket is its requester's alone.
    const { sessionId, requester } = await visit.runtime.approvals.get(ticket);
    if (!sameIdentity(requester, visit.principal)) return undefined;
    const { call } = await visit.host.describeSession(sessionId);
    // Resuming a conversation would set its model to work.
    if (call?.bindingId === undefined || call.agent !== visit.agent) return undefined;
    return { sessionId, bindingId: call.bindingId, ledger: new Ledger(visit, call.name, call.arguments) };
  } catch (error) {
    // Arguments that are not JSON were repaired text, which no MCP client can send.
    if (error instanceof SyntaxError || (error instanceof CountersignError && error.code === 'not_found'))
      return undefined;
    throw error;
  }
}

/** Takes a call that may wait as far as it can go, asking the user where the client can. */
async function carryOn(
  visit: Visit,
  exchange: Exchange,
  spec: ToolSpec,
  ledger: Ledger,
  advance: (hooks: Hooks) => Promise<CallResult>,
): Promise<Reply> {
  const { signal, onEvent, reply } = exchange;
  const asked = reply && (await ledger.peek());
  if (reply && asked?.challenge !== reply.challenge) {
    throw exchange.refusal('Invalid or expired requestState: it answers no open question about this call.');
  }

  let unasked: ApprovalRequest | undefined;
  // The runtime puts only confirmations to this, never a countersignature.
  const onApproval = async (request: ApprovalRequest): Promise<boolean | undefined> => {
    if (reply?.isGiven) return request.id === asked?.ticket ? reply.answer : undefined;
    if (exchange.asking === 'now') return exchange.ask(questionOf(request));
    if (exchange.asking === 'by-retry') unasked = request;
    return undefined;
  };
  const result = await advance({ signal, onEvent, onApproval });

  if (unasked && result.status === 'waiting') {
    const challenge = await ledger.challenge(unasked.id);
    if (challenge) return exchange.askByRetry(questionOf(unasked), challenge);
  }
  // A caller who has gone has not seen the outcome, so their repeat must still lead to it.
  if (result.approvalId && isOver(result) && !exchange.isGone) {
    await ledger
      .release(({ ticket }) => ticket === result.approvalId)
      .catch((error: unknown) => visit.host.report(error, { callId: result.callId }));
  }
  return exchange.project(toolResultOf(result, spec, visit.statusTool), spec);
}
