import { describe, expect, it } from '@jest/globals';
import { defineTool } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';
import { clerk, desk, expectPaired, gate, manager, refundOf, resultsIn, sleep, through, until } from './desk.js';

const tool = (name, handler, more = {}) => defineTool({ name, inputSchema: {}, handler, ...more });
const calling = (...names) => ({ toolCalls: names.map((name) => ({ name })) });

describe('run', () => {
  it('loops until the model answers, with rows and summed usage', async () => {
    const usage = { inputTokens: 3, outputTokens: 2, totalTokens: 5 };
    const model = scriptedModel([
      { toolCalls: [refundOf(5)], usage },
      { text: 'Paid.', usage },
    ]);
    const result = await desk().deploy({}, { model, instructions: 'Be brief.' }).run({ input: 'Refund 5.' });
    expect(result).toMatchObject({
      status: 'done',
      text: 'Paid.',
      usage: { inputTokens: 6, outputTokens: 4, totalTokens: 10 },
    });
    expect(result.session.rows).toMatchObject([
      { kind: 'system', payload: { text: 'Be brief.' } },
      { kind: 'user', payload: { text: 'Refund 5.' } },
      { kind: 'assistant', payload: { toolCalls: [{ name: 'refund' }] } },
      { kind: 'tool_result', payload: { name: 'refund', content: '{"paid":5}' } },
      { kind: 'assistant', payload: { text: 'Paid.' } },
    ]);
    expect(() => result.session.requireSandbox()).toThrow('no sandbox');
  });

  it("goes on after a model's mistakes", async () => {
    const { deploy, ledger } = desk();
    const model = scriptedModel([
      { toolCalls: [{ name: 'refnud' }, refundOf('lots')] },
      { toolCalls: [refundOf(5)] },
      { text: 'Paid.' },
    ]);
    const { calls } = await deploy({}, { model }).run({ input: 'Go.' });
    expect(calls.map((call) => call.error?.code)).toEqual(['unknown_tool', 'invalid_arguments', undefined]);
    expect(resultsIn(model.requests[1])).toEqual([
      expect.stringContaining('refund'),
      expect.stringContaining('amount'),
    ]);
    expect(ledger).toEqual([5]);
  });

  it('starts calls in order, with neighbouring readOnly calls together', async () => {
    const order = [];
    const step = (name, readOnly) =>
      tool(name, async () => (order.push(`+${name}`), await sleep(5), order.push(`-${name}`)), { readOnly });
    const tools = [step('a', true), step('b', true), step('w', false), step('c', true)];
    await createRuntime({ tools, model: scriptedModel([calling('a', 'b', 'w', 'c'), {}]) }).run({ input: 'Go.' });
    expect(order).toEqual(['+a', '+b', '-a', '-b', '+w', '-w', '+c', '-c']);
  });

  it("requests all of a turn's approvals before a slow call between them", async () => {
    let pending;
    const slow = tool('slow', async () => void (pending = (await runtime.approvals.list()).items.length));
    const model = scriptedModel([{ toolCalls: [refundOf(101), { name: 'slow' }, refundOf(102)] }]);
    const runtime = desk().deploy({}, { tools: [slow], model });
    await runtime.run({ input: 'Go.' });
    expect(pending).toBe(2);
  });

  it('stops at the step limit, which holds across resumes and not across messages', async () => {
    const { deploy, ledger } = desk();
    const model = scriptedModel([...Array(3).fill({ toolCalls: [refundOf(1)] }), { text: 'Done.' }]);
    const runtime = deploy({}, { model });
    const { sessionId } = await runtime.run({ input: 'Go.', maxSteps: 2 });
    expect([await runtime.resume(sessionId), ledger]).toMatchObject([
      { status: 'stopped', reason: 'max_steps' },
      [1, 1],
    ]);
    expect((await runtime.run({ input: 'More.', sessionId })).status).toBe('done');
  });

  it("offers and runs only an agent's own tools, also in later runs", async () => {
    const { deploy, ledger } = desk();
    const model = scriptedModel([{ text: 'Hello.' }, { toolCalls: [refundOf(5)] }, {}]);
    const runtime = deploy(
      {},
      { tools: [tool('clock', () => 'noon')], agents: { front: { instructions: 'Greet.', tools: ['clock'], model } } },
    );
    const { sessionId } = await runtime.run({ input: 'Hi.', agent: 'front' });
    expect((await runtime.run({ input: 'Refund.', sessionId })).calls[0].error.code).toBe('unknown_tool');
    expect([model.requests[1], ledger]).toMatchObject([{ instructions: 'Greet.', tools: [{ name: 'clock' }] }, []]);
  });

  it('commits state with a result, and drops it with a failure', async () => {
    const add = (ctx) => (ctx.state.seen ??= []).push(ctx.state.seen.length);
    const tools = [tool('add', (_, ctx) => add(ctx)), tool('fail', (_, ctx) => Promise.reject(add(ctx)))];
    const model = scriptedModel([calling('add', 'fail', 'add'), {}]);
    const { session } = await createRuntime({ tools, model, onError() {} }).run({ input: 'Go.' });
    expect(session.state).toEqual({ seen: [0, 1] });
  });

  it('throws when the model fails, and goes on from there when resumed', async () => {
    const { deploy, ledger } = desk();
    const model = scriptedModel([
      { toolCalls: [refundOf(5)] },
      () => Promise.reject(new Error('503')),
      { text: 'Paid.' },
    ]);
    const runtime = deploy({}, { model });
    const error = await runtime.run({ input: 'Go.' }).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'model_failed', message: expect.stringContaining('503') });
    expect([await runtime.resume(error.sessionId), ledger]).toMatchObject([{ status: 'done', text: 'Paid.' }, [5]]);
  });

  it('propagates a store failure, and records the result once the store is back', async () => {
    const { deploy, store, pay, ledger } = desk();
    let isDown = false;
    const flaky = through(store, {
      append: (...args) => (isDown ? Promise.reject(new Error('store down')) : store.append(...args)),
    });
    const model = scriptedModel([{ toolCalls: [refundOf(5)] }, { text: 'Paid.' }]);
    const runtime = deploy({ handler: (input) => ((isDown = true), pay(input)) }, { store: flaky, model });
    await expect(runtime.run({ input: 'Go.', sessionId: 'chat' })).rejects.toThrow('store down');
    isDown = false;
    expect([await runtime.resume('chat'), ledger]).toMatchObject([{ status: 'done', calls: [{ status: 'ok' }] }, [5]]);
  });

  it.each([
    { input: '' },
    { input: 'x', sessionId: 'a.b' },
    { input: 'x', maxSteps: 0 },
    { input: 'x', agent: 'nobody' },
    { input: 'x', principal: {} },
  ])('refuses %j', async (options) => {
    await expect(createRuntime({ model: scriptedModel([]) }).run(options)).rejects.toMatchObject({
      code: 'invalid_request',
    });
  });
});

describe('transcripts', () => {
  it('gives each rejected, unknown and cancelled call one result when the user writes again', async () => {
    const abort = new AbortController();
    const hang = tool('hang', () => (abort.abort(), new Promise(() => {})));
    const model = scriptedModel([{ toolCalls: [refundOf(250), { name: 'hang' }, refundOf(5)] }, { text: 'I see.' }]);
    const { deploy, ledger } = desk();
    const runtime = deploy({}, { tools: [hang], model });
    const stopped = await runtime.run({ input: 'Go.', principal: clerk, signal: abort.signal });
    expect(stopped).toMatchObject({
      status: 'stopped',
      reason: 'cancelled',
      calls: [{ status: 'waiting' }, { status: 'unknown' }, { error: { code: 'cancelled' } }],
    });
    await runtime.approvals.reject(stopped.approvals[0].id, { by: manager });
    await runtime.run({ input: 'Well?', principal: clerk, sessionId: stopped.sessionId });
    expectPaired(model.requests[1].messages);
    expect(resultsIn(model.requests[1])).toEqual(['rejected', 'unknown', 'cancelled'].map(expect.stringContaining));
    expect(ledger).toEqual([]);
  });

  it.each(['', '{"order":"A-1","amount":25}', '{"order":"A-1","amo'])(
    'does not run a call cut off at the token limit after %j',
    async (text) => {
      const { deploy, ledger } = desk();
      const model = scriptedModel([
        { toolCalls: [{ name: 'refund', arguments: text }], finishReason: 'length' },
        { text: 'So', finishReason: 'length' },
      ]);
      const result = await deploy({ inputSchema: { type: 'object' }, approval: 'never' }, { model }).run({
        input: 'Go.',
      });
      expect(result).toMatchObject({
        status: 'stopped',
        reason: 'length',
        calls: [{ content: expect.stringContaining('token limit') }],
      });
      expect(ledger).toEqual([]);
    },
  );

  it('answers a message that arrives while a call runs, after that call', async () => {
    const slow = gate();
    let isRunning = false;
    const model = scriptedModel([calling('slow'), { text: 'Both done.' }]);
    const runtime = createRuntime({ tools: [tool('slow', () => ((isRunning = true), slow.opened))], model });
    const first = runtime.run({ input: 'One.', sessionId: 'chat' });
    await until(() => isRunning);
    expect((await runtime.run({ input: 'Two.', sessionId: 'chat' })).status).toBe('running');
    slow.open('result');
    expect((await first).text).toBe('Both done.');
    expect(model.requests[1].messages.slice(2)).toMatchObject([{ content: 'result' }, { text: 'Two.' }]);
  });
});

describe('stream', () => {
  it('yields events in order, then the result', async () => {
    const model = scriptedModel([calling('work'), { text: 'Done.' }]);
    const stream = createRuntime({ tools: [tool('work', (_, { progress }) => progress('half'))], model }).stream({
      input: 'Go.',
    });
    const types = [];
    for await (const event of stream) types.push(event.type);
    expect(types.join(' ')).toBe(
      'run.started model.replied call.proposed call.started call.progress call.finished text.delta model.replied run.finished',
    );
    expect((await stream.result).text).toBe('Done.');
  });

  it('lets the running handler finish when the reader leaves, and starts no other', async () => {
    const { deploy, ledger, pay } = desk();
    const model = scriptedModel([{ toolCalls: [refundOf(1), refundOf(2)] }]);
    const stream = deploy({ handler: (input) => sleep(20).then(() => pay(input)) }, { model }).stream({ input: 'Go.' });
    for await (const event of stream) if (event.type === 'call.started') break;
    expect([await stream.result, ledger]).toMatchObject([
      { reason: 'cancelled', calls: [{ status: 'ok' }, { status: 'error' }] },
      [1],
    ]);
  });

  it('throws from the loop when the run fails', async () => {
    const read = async () => {
      for await (const event of createRuntime({ model: scriptedModel([]) }).stream({ input: 'Go.' }))
        expect(event.type).toBe('run.started');
    };
    await expect(read()).rejects.toMatchObject({ code: 'model_failed' });
  });

  it('is not disturbed by a listener that throws', async () => {
    const { deploy, errors } = desk();
    const runtime = deploy({}, { onEvent: () => Promise.reject(new Error('listener')) });
    expect((await runtime.call(refundOf(5))).status).toBe('ok');
    await until(() => errors.length === 3);
  });
});
