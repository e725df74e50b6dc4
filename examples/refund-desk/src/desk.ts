import type { Model, Principal } from '@countersign/core';
import { createRuntime, type RunResult, type RuntimeEvent, type Store, type ToolRuntime } from '@countersign/loop';
import type { Manager } from './manager.js';
import type { OrderBook } from './order-book.js';
import { OrderTools } from './order-tools.js';
import { print } from './print.js';

const clerk: Principal = { id: 'sam', roles: ['support'] };

export function openDesk(orders: OrderBook, model: Model, store: Store): ToolRuntime {
  return createRuntime({
    tools: [new OrderTools(orders)],
    model,
    instructions: 'You work at the refund desk of a shop. Look an order up before you refund it. Answer briefly.',
    store,
    onEvent: show,
  });
}

export function begin(runtime: ToolRuntime, input: string): Promise<RunResult> {
  print('user', input);
  return runtime.run({ input, principal: clerk });
}

/** Carries on a session that an earlier start left open, if there is one. */
export async function pickUp(runtime: ToolRuntime, store: Store): Promise<RunResult | undefined> {
  // Every open session of this desk falls due some day, because its requests expire.
  const [sessionId] = await store.listDue(Number.MAX_SAFE_INTEGER, 1);
  if (sessionId === undefined) return undefined;
  print('resumed', `Session ${sessionId}, from an earlier start.`);
  return runtime.resume(sessionId);
}

/** Takes a run on until it ends, or until the manager leaves a refund undecided. */
export async function serve(runtime: ToolRuntime, run: RunResult, manager: Manager): Promise<RunResult> {
  let result = run;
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
