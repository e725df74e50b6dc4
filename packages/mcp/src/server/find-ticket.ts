import type { ToolSpec } from '@countersign/core';
import { sameIdentity } from '@countersign/loop/internal';
import { ignoreNotFound, rootOf } from './join-call.js';
import { Ledger } from './ledger.js';
import type { Visit } from './service.js';

/** The call that an MCP client made, and for which it was given a ticket. */
export interface TicketedCall {
  readonly sessionId: string;
  readonly spec: ToolSpec;
  readonly ledger: Ledger;
}

/** Undefined unless the ticket is this caller's, from a call of a tool that this server serves. */
export async function findTicket(visit: Visit, ticket: string): Promise<TicketedCall | undefined> {
  const { runtime, host, principal, agent } = visit;
  // Not `{ for }`: that also finds what the principal may approve, and a ticket is its requester's alone.
  const request = await runtime.approvals.get(ticket).catch(ignoreNotFound);
  if (!request || !sameIdentity(request.requester, principal)) return undefined;
  const root = await rootOf(host, request.sessionId).catch(ignoreNotFound);
  // A conversation has no `call`. Resuming one would set its model to work.
  if (!root?.call || root.call.agent !== agent) return undefined;
  const { name, arguments: text, bindingId } = root.call;
  const spec = [...host.toolsOf(agent)!.values()].find((tool) => tool.spec.bindingId === bindingId)?.spec;
  try {
    return spec && { sessionId: root.id, spec, ledger: new Ledger(visit, name, text) };
  } catch (error) {
    // Arguments that are not JSON were repaired text, which no MCP client can send.
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
