import { describe, expect, it } from '@jest/globals';
import { defineTool, ToolNameConflictError } from '@countersign/core';
import { memoryStore } from '@countersign/loop';
import { manualClock } from '@countersign/loop/testing';
import { agentTools } from '@countersign/toolkits';
import { clerk, desk, expectPaired, gate, manager, refundOf, through, until } from '../../loop/test/desk.js';

const usage = { inputTokens: 1, outputTokens: 1, totalTokens: 2 };
const delegation = (agent = 'billing') => ({ name: 'delegate', arguments: { agent, task: 'Refund A-1.' } });

/** A model that needs no memory, as after a restart: it makes its call, then repeats what it last heard. */
function relay(call, always = false) {
  const requests = [];
  async function generate(request) {
    const last = request.messages.at(requests.push(request) && -1);
    const calls = always || request.messages.length === 1;
    const part = calls
      ? { type: 'tool_call', name: call.name, arguments: JSON.stringify(call.arguments) }
      : { type: 'text', text: `Heard ${last.content ?? last.text}` };
    return { parts: [part], finishReason: 'stop', usage };
  }
  return { generate, requests };
}

function office({
  amount = 250,
  toolkit,
  child = relay(refundOf(amount)),
  childTools = ['refund'],
  store = memoryStore(),
} = {}) {
  const { deploy, ...rest } = desk(store);
  const model = relay(delegation());
  const agents = {
    billing: { description: 'Refunds orders.', instructions: 'Refund.', tools: childTools, model: child },
  };
  const start = (options = {}, tool = {}) => deploy(tool, { tools: [agentTools(toolkit)], model, agents, ...options });
  return { ...rest, start, model, child };
}
const ask = (runtime, more = {}) => runtime.run({ input: 'Help.', principal: clerk, ...more });

describe('agentTools', () => {
  it('gives the task to a child with its own instructions and tools, and the same principal', async () => {
    const { start, child, model } = office({ amount: 5 });
    const result = await ask(start({}, { handler: (_, ctx) => ctx.principal.id }));
    expect(result).toMatchObject({
      status: 'done',
      text: 'Heard Heard clerk',
      usage: { totalTokens: 8 },
      calls: [{ status: 'ok' }],
    });
    expect(child.requests[0]).toMatchObject({
      instructions: 'Refund.',
      tools: [{ name: 'refund' }],
      messages: [{ text: 'Refund A-1.' }],
    });
    expect(model.requests[0].tools.at(-1).description).toContain('billing: Refunds orders.');
  });

  it.each(['parent', 'child'])(
    "pauses the parent for a child's approval, and goes on when the %s is resumed after a restart",
    async (side) => {
      const { start, ledger } = office();
      const paused = await ask(start());
      const [request] = paused.approvals;
      expect(paused).toMatchObject({ status: 'waiting', calls: [{ status: 'waiting', approvalId: request.id }] });
      expect((await start().approvals.list({ for: manager })).items).toMatchObject([
        { id: request.id, requester: clerk },
      ]);
      await start().approvals.approve(request.id, { by: manager });
      const id = side === 'parent' ? paused.sessionId : request.sessionId;
      await Promise.all([start().resume(id), start().resume(id)]);
      expect(await start().resume(id)).toMatchObject({
        sessionId: paused.sessionId,
        status: 'done',
        text: 'Heard Heard {"paid":250}',
      });
      expect(ledger).toEqual([250]);
    },
  );

  it('answers the user while the child waits, and tells its answer later', async () => {
    const { start, model } = office();
    const { sessionId, approvals } = await ask(start());
    expect(await ask(start(), { sessionId, input: 'any news?' })).toMatchObject({
      status: 'waiting',
      text: 'Heard any news?',
    });
    await start().approvals.reject(approvals[0].id, { by: manager, reason: 'too much' });
    expect((await start().resume(sessionId)).text).toContain('too much');
    expectPaired(model.requests.at(-1).messages);
  });

  it('loses nothing and repeats nothing, whichever append the process dies at', async () => {
    const outcomes = await Promise.all(
      Array.from({ length: 13 }, async (_, last) => {
        const { start, store, ledger } = office({ amount: 5 });
        const clock = manualClock();
        const death = gate();
        let appends = 0;
        const append = (...args) => (appends++ > last ? new Promise(() => death.open()) : store.append(...args));
        await Promise.race([
          ask(start({ clock, store: through(store, { append }) }), { sessionId: 'chat' }),
          death.opened,
        ]);
        // As a worker would: only what the store says is due.
        await until(async () => {
          await clock.advance('1h');
          for (const id of await store.listDue(clock.now(), 10)) await start({ clock }).resume(id);
          return (await store.listDue(Infinity, 10)).length === 0;
        });
        const { rows } = await start().session('chat');
        return [rows.at(-1).payload.text.startsWith('Heard Heard'), ledger.length];
      }),
    );
    expect(outcomes).toEqual(Array(13).fill([true, 1]));
  });

  it('refuses an agent that the caller may not use', async () => {
    const { start, child } = office({ toolkit: { allow: (_, { principal }) => principal.roles.includes('billing') } });
    expect([(await ask(start())).calls[0].content, child.requests]).toEqual([
      expect.stringContaining('not allowed'),
      [],
    ]);
  });

  it('bounds the depth', async () => {
    const { start, child } = office({ toolkit: { maxDepth: 2 }, child: relay(delegation()), childTools: ['delegate'] });
    expect((await ask(start())).text).toContain('only 2 levels');
    expect(child.requests).toHaveLength(4);
  });

  it("takes the child's steps from the parent's budget", async () => {
    const { start, child, model } = office({ child: relay(refundOf(1), true) });
    const result = await ask(start(), { maxSteps: 5 });
    expect([result.text, child.requests.length + model.requests.length]).toEqual([
      expect.stringContaining('max_steps'),
      5,
    ]);
  });

  it('cancels the child with the parent', async () => {
    const abort = new AbortController();
    const { start, model } = office({ child: { generate: () => (abort.abort(), new Promise(() => {})) } });
    const result = await ask(start(), { signal: abort.signal });
    expect(result).toMatchObject({
      status: 'stopped',
      reason: 'cancelled',
      calls: [{ content: expect.stringContaining('cancelled') }],
    });
    expect(model.requests).toHaveLength(1);
  });

  it("tells the parent's model that the child's failed, and not why", async () => {
    const { start, errors } = office({ child: { generate: () => Promise.reject(new Error('key hunter2')) } });
    const { text } = await ask(start());
    expect([text.includes('model_failed'), text.includes('hunter2'), errors.length]).toEqual([true, false, 1]);
  });

  it("is unknown while the child's approved call is", async () => {
    const { start } = office();
    const clock = manualClock();
    const runtime = start({ clock }, { handler: () => new Promise(() => void clock.advance('1h')) });
    const { sessionId, approvals } = await ask(runtime);
    await runtime.approvals.approve(approvals[0].id, { by: manager });
    expect(await runtime.resume(sessionId)).toMatchObject({ status: 'unknown', calls: [{ status: 'unknown' }] });
    await runtime.settle(approvals[0].callId, { by: manager, happened: true, result: 'paid' });
    expect((await runtime.resume(sessionId)).text).toBe('Heard Heard paid');
  });

  it('lets nobody write into a child session', async () => {
    const runtime = office().start();
    const { approvals } = await ask(runtime);
    await expect(ask(runtime, { sessionId: approvals[0].sessionId })).rejects.toMatchObject({
      code: 'invalid_request',
    });
  });

  it("fails at start-up for an agent that does not exist, and for a user's tool of its name", () => {
    expect(() => office({ toolkit: { agents: ['sales'] } }).start()).toThrow('no agent "sales"');
    const own = defineTool({ name: 'delegate', inputSchema: {}, handler() {} });
    expect(() => office().start({ tools: [own, agentTools()] })).toThrow(ToolNameConflictError);
  });
});
