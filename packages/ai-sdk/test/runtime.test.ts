import { describe, expect, it } from '@jest/globals';
import { defineTool, type Model } from '@countersign/core';
import { createRuntime, memoryStore } from '@countersign/loop';
import { call, countStock, mock, PROVIDERS, type Entry } from './providers.js';
import { REPLAY_CASES } from './reasoning.js';

const principal = { id: 'ada' };
const input = 'How many?';
const done = { text: ['Three.'] };

function stockroom(approval: 'never' | 'always' = 'never') {
  const counted: string[] = [];
  const store = memoryStore();
  const tool = defineTool({
    name: call.name,
    inputSchema: { sku: String },
    approval,
    handler: ({ sku }) => {
      counted.push(sku);
      return { count: 3 };
    },
  });
  // Each runtime on the same store stands for a restart.
  return { counted, start: (model: Model) => createRuntime({ tools: [tool], model, store }) };
}

/** The one call of a history, with its one result directly after it. */
function expectOneAnsweredCall(history: Entry[]): void {
  const at = history.findIndex(({ kind }) => kind === 'call');
  expect(history.filter((entry) => 'id' in entry)).toEqual(history.slice(at, at + 2));
  expect(history.slice(at, at + 2)).toMatchObject([
    { kind: 'call', id: call.id },
    { kind: 'result', id: call.id },
  ]);
}

describe.each(PROVIDERS)('a run with $api ($version)', (provider) => {
  it('calls the tool once, sends its result, and adds up the usage', async () => {
    const { model, sent } = await mock(provider, [{ calls: [call] }, done]);
    const { counted, start } = stockroom();
    const result = await start(model).run({ input });
    expect(result).toMatchObject({ status: 'done', text: 'Three.', usage: { inputTokens: 22, outputTokens: 14 } });
    expect(counted).toEqual(['A']);
    expect(sent(1).history.at(-1)).toEqual({ kind: 'result', id: call.id, text: '{"count":3}' });
  });

  it('does not run a call whose reply stopped at the token limit', async () => {
    const { model } = await mock(provider, [{ calls: [call], end: 'length' }, done]);
    const { counted, start } = stockroom();
    const result = await start(model).run({ input });
    expect(counted).toEqual([]);
    expect(result.calls.filter(({ status }) => status === 'ok')).toEqual([]);
  });

  it('does not run a call whose stream broke off', async () => {
    const { model } = await mock(provider, [{ calls: [call], end: 'none' }], { maxRetries: 0 });
    const { counted, start } = stockroom();
    await expect(start(model).run({ input })).rejects.toMatchObject({ code: 'model_failed' });
    expect(counted).toEqual([]);
  });

  it('answers count_stock</x> with unknown_tool, and goes on with a name that is accepted', async () => {
    const { model, sent } = await mock(provider, [{ calls: [{ ...call, name: 'count_stock</x>' }] }, done]);
    const { counted, start } = stockroom();
    const result = await start(model).run({ input });
    expect(result).toMatchObject({ status: 'done', calls: [{ error: { code: 'unknown_tool' } }] });
    expect(counted).toEqual([]);
    expect(sent(1).history[1]).toMatchObject({ name: expect.stringMatching(/^[A-Za-z_][\w-]{0,63}$/) });
  });

  it('sends one result directly after a rejected call, when the user writes again', async () => {
    const { model, sent, bodies } = await mock(provider, [{ calls: [call] }, done]);
    const { counted, start } = stockroom('always');
    const runtime = start(model);
    const { sessionId, approvals } = await runtime.run({ input, principal });
    await runtime.approvals.reject(approvals[0]!.id, { by: principal });
    await runtime.run({ input: 'Never mind.', principal, sessionId });
    expectOneAnsweredCall(sent(bodies.length - 1).history);
    expect(counted).toEqual([]);
  });

  it.each([
    { readOnly: true, outcome: { status: 'error', error: { code: 'cancelled' } } },
    { readOnly: false, outcome: { status: 'unknown' } },
  ])('sends one result directly after a call that an abort left $outcome.status', async ({ readOnly, outcome }) => {
    const { model, sent } = await mock(provider, [{ calls: [call] }, done]);
    const controller = new AbortController();
    const handler = () => new Promise(() => controller.abort());
    const runtime = createRuntime({
      tools: [defineTool({ name: call.name, inputSchema: { sku: String }, readOnly, handler })],
      model,
    });
    const { sessionId, calls } = await runtime.run({ input, signal: controller.signal });
    expect(calls).toMatchObject([outcome]);
    await runtime.run({ input: 'Never mind.', sessionId });
    expectOneAnsweredCall(sent(1).history);
  });

  it('streams the text as events', async () => {
    const { model } = await mock(provider, [{ text: ['Thr', 'ee.'] }]);
    const deltas: string[] = [];
    for await (const event of stockroom().start(model).stream({ input })) {
      if (event.type === 'text.delta') deltas.push(event.text);
    }
    expect(deltas).toEqual(['Thr', 'ee.']);
  });

  it('tells the outcome of a call that waited while the user wrote, without a second result', async () => {
    const { model, sent, bodies } = await mock(provider, [{ calls: [call] }, done]);
    const { counted, start } = stockroom('always');
    const runtime = start(model);
    const { sessionId, approvals } = await runtime.run({ input, principal });
    await runtime.run({ input: 'Any news?', principal, sessionId });
    await runtime.approvals.approve(approvals[0]!.id, { by: principal });
    await runtime.resume(sessionId);
    const { history } = sent(bodies.length - 1);
    expectOneAnsweredCall(history);
    expect(history.at(-1)).toEqual({ kind: 'user', text: expect.stringContaining('count') });
    expect(counted).toEqual(['A']);
  });

  it("keeps a handler's exception from the provider", async () => {
    const { model, bodies } = await mock(provider, [{ calls: [call] }, done]);
    const errors: unknown[] = [];
    const tools = [countStock.bind(() => Promise.reject(new Error('password=hunter2')))];
    await createRuntime({ tools, model, onError: (error: unknown) => void errors.push(error) }).run({ input });
    expect([errors.length, bodies.length]).toEqual([1, 2]);
    expect(JSON.stringify(bodies)).not.toContain('hunter2');
  });
});

it.each(REPLAY_CASES)('replays $what after a restart ($version)', async (replay) => {
  const { counted, start } = stockroom('always');
  const before = await mock(replay.provider, [replay.script], replay.options);
  const { sessionId, approvals } = await start(before.model).run({ input, principal });
  expect(counted).toEqual([]);

  const after = await mock(replay.provider, [done], replay.options);
  const restarted = start(after.model);
  for (const { id } of approvals) await restarted.approvals.approve(id, { by: principal });
  expect(await restarted.resume(sessionId)).toMatchObject({ status: 'done' });
  expect(replay.replayed(after.bodies[0])).toEqual(replay.expected);
  expect(counted).toHaveLength(approvals.length);
});
