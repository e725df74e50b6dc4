import type { Model, Principal } from '@countersign/core';
import { createRuntime, memoryStore, type RunResult, type RuntimeEvent, type ToolRuntime } from '@countersign/loop';
import type { Manager } from './manager.js';
import type { OrderBook } from './order-book.js';
import { OrderTools } from './order-tools.js';
import { print } from './print.js';

const clerk: Principal = { id: 'sam', roles: ['support'] };

export function openDesk(orders: OrderBook, model: Model): ToolRuntime {
  return createRuntime({
    tools: [new OrderTools(orders)],
    model,
    instructions: 'You work at the refund desk of a shop. Look an order up before you refund it. Answer briefly.',
    store: memoryStore(),
    onEvent: show,
  });
}

/** Runs a request until it ends, or until the manager leaves a refund undecided. */
export async function serve(runtime: ToolRuntime, input: string, manager: Manager): Promise<RunResult> {
  let result = await runtime.run({ input, principal: clerk });
  // A pause is only a result: nothing is held open, and the decision could as well come days later.
  while (result.status === 'waiting') {
    const request = result.approvals[0]!;
    print('paused', `Waiting for a manager. ${request.summary}`);
    if (!(await manager(runtime.approvals, request.id))) break;
    result = await runtime.resume(result.sessionId);
  }
  return result;
}

function show(event: RuntimeEvent): void {
  if (event.type === 'model.replied' && event.text) print('model', event.text);
  if (event.type === 'call.proposed') print('call', `${event.name} ${event.arguments}`);
  if (event.type === 'call.finished') print('result', `${event.result.status}: ${event.result.content}`);
}
