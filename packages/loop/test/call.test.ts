import { describe, expect, it, jest } from '@jest/globals';
import {
  CountersignError,
  defineTool,
  ToolError,
  ToolNameConflictError,
  ToolOutput,
  UnknownOutcomeError,
} from '@countersign/core';
import { createRuntime, memoryStore } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';
import { z } from 'zod';
import { clerk, desk, gate, manager, refundOf, sleep } from './desk.js';

const probe = (handler, tool = {}, options = {}, call = {}) =>
  createRuntime({
    tools: [defineTool({ name: 'probe', inputSchema: {}, handler, ...tool })],
    onError() {},
    ...options,
  }).call({ name: 'probe', ...call });

function thrownBy(work) {
  try {
    work();
  } catch (error) {
    return error;
  }
}

describe('createRuntime', () => {
  const unbound = defineTool({
    name: 'search',
    bindingId: 'docs.search',
    inputSchema: { q: String },
    approval: { kind: 'dynamic', value: 'long' },
  });

  it('binds handlers and predicates by id', async () => {
    const runtime = createRuntime({
      tools: [JSON.parse(JSON.stringify(unbound))],
      handlers: { 'docs.search': ({ q }) => q },
      predicates: { long: ({ q }) => q.length > 3 },
    });
    const results = await Promise.all(['cat', 'horse'].map((q) => runtime.call({ name: 'search', arguments: { q } })));
    expect(results).toMatchObject([{ content: 'cat' }, { status: 'waiting' }]);
    expect(await runtime.tools()).toEqual([JSON.parse(JSON.stringify(unbound))]);
  });

  it('reports every mistake at once', () => {
    const twin = defineTool({ name: 'twin', bindingId: 'docs.search', inputSchema: {}, handler() {} });
    const inherited = defineTool({ name: 'toString', inputSchema: {} });
    const broken = defineTool({
      name: 'broken',
      inputSchema: { type: 'object', properties: { a: { $ref: '#/nowhere' } } },
      handler() {},
    });
    const options = {
      tools: [unbound, twin, inherited, broken, class Plain {}],
      handlers: {},
      authorise: () => true,
      limits: { maxSteps: 0 },
      agents: { a: { tools: ['gone'] } },
    };
    const error = thrownBy(() => createRuntime(options));
    expect(error).toBeInstanceOf(CountersignError);
    const words = [
      'handler "docs.search"',
      'predicate "long"',
      'share the binding ID',
      'handler "toString"',
      '"broken": inputSchema',
      'Plain is not a tool',
      '"authorise"',
      'maxSteps',
      'no tool "gone"',
    ];
    expect(words.filter((word) => !error.message.includes(word))).toEqual([]);
  });

  it('throws ToolNameConflictError for a name used twice', () => {
    const tools = ['a', 'b'].map((bindingId) => defineTool({ name: 'same', bindingId, inputSchema: {}, handler() {} }));
    expect(thrownBy(() => createRuntime({ tools }))).toBeInstanceOf(ToolNameConflictError);
  });

  it('closes without waiting for a person to answer inline', async () => {
    const runtime = desk().deploy({ approval: 'always' });
    const asked = gate();
    const call = runtime.call({ ...refundOf(5), onApproval: () => new Promise(() => asked.open()) });
    await asked.opened;
    await runtime.close();
    expect((await call).status).toBe('waiting');
  });

  it('waits for running calls when it closes, and then takes none', async () => {
    const { deploy, ledger, pay } = desk();
    const runtime = deploy({ handler: (input) => sleep(20).then(() => pay(input)) });
    void runtime.call(refundOf(5));
    await runtime.close();
    expect(ledger).toEqual([5]);
    await expect(runtime.call(refundOf(5))).rejects.toMatchObject({ code: 'closed' });
  });
});

describe('authorize', () => {
  it.each([
    [() => false, 'denied'],
    [() => 'yes', 'denied'],
    [() => Promise.reject(new Error('down')), 'error'],
  ])('hides a tool and refuses it before validation', async (authorize, status) => {
    const looked = [];
    const inputSchema = z.object({ order: z.string().refine((order) => looked.push(order)), amount: z.number() });
    const runtime = desk().deploy({ inputSchema }, { authorize });
    expect([await runtime.tools({ principal: clerk }), (await runtime.call(refundOf(5))).status, looked]).toEqual([
      [],
      status,
      [],
    ]);
    expect((await runtime.call({ name: 'refun' })).content).not.toContain('refund');
  });
});

describe('keys', () => {
  it("gives the first call's state for the same arguments, however they are spelt", async () => {
    const { deploy, ledger } = desk();
    const runtime = deploy();
    const spellings = [{ order: 'A-1', amount: 5 }, '{ "amount": 5, "order": "A-1" }'];
    const send = (args) => runtime.call({ name: 'refund', arguments: args, principal: clerk, key: 'k' });
    const [first] = await Promise.all([...spellings, ...spellings].map(send));
    expect([await send(spellings[1]), ledger]).toMatchObject([{ callId: first.callId, value: { paid: 5 } }, [5]]);
    await expect(send({ order: 'A-1', amount: 6 })).rejects.toMatchObject({ code: 'key_conflict' });
    await expect(runtime.call({ ...refundOf(5), name: 'other', principal: clerk, key: 'k' })).rejects.toMatchObject({
      code: 'key_conflict',
    });
  });

  it('never invokes a model for a session made by call()', async () => {
    const model = scriptedModel([]);
    const runtime = desk().deploy({}, { model });
    const { sessionId, approvalId } = await runtime.call({ ...refundOf(250), principal: clerk });
    await runtime.approvals.approve(approvalId, { by: manager });
    expect([(await runtime.resume(sessionId)).status, model.requests]).toEqual(['done', []]);
  });
});

describe('results', () => {
  it.each([
    ['text', 'a "b"', 'a "b"'],
    ['undefined', undefined, 'null'],
    ['ToolOutput', new ToolOutput('plain'), 'plain'],
    ['ToolOutput.json', ToolOutput.json('quoted'), '"quoted"'],
    [
      'rich values',
      { at: new Date(0), n: 2n ** 70n, m: new Map([['k', new Set([1])]]), b: Buffer.from('hi') },
      '{"at":"1970-01-01T00:00:00.000Z","n":"1180591620717411303424","m":{"k":[1]},"b":"aGk="}',
    ],
  ])('encodes %s', async (_, value, content) => {
    expect(await probe(() => value)).toMatchObject({ status: 'ok', content });
  });

  const cycle = {};
  cycle.self = cycle;
  it.each([
    ['a cycle', () => cycle],
    ['NaN', () => ({ n: NaN })],
    ['a promise that was not awaited', () => ({ p: Promise.resolve() })],
    ['a cycle in ToolOutput.json', () => ToolOutput.json(cycle)],
  ])('says that the tool did run when its result holds %s', async (_, handler) => {
    expect(await probe(handler)).toMatchObject({
      error: { code: 'invalid_output' },
      content: expect.stringContaining('did run'),
    });
  });

  it('checks the output schema', async () => {
    const outputSchema = { total: Number };
    expect((await probe(() => ({ total: 1 }), { outputSchema })).status).toBe('ok');
    expect((await probe(() => ({ total: '1' }), { outputSchema })).error).toMatchObject({
      code: 'invalid_output',
      issues: [{ path: 'total' }],
    });
  });

  it('cuts a long result to valid JSON that says so, and keeps the whole value', async () => {
    const rows = Array(500).fill('"😀"\n');
    const { content, value } = await probe(() => rows, {}, { limits: { resultChars: 300 } });
    expect(content.length).toBeLessThanOrEqual(300);
    expect([JSON.parse(content).truncated, JSON.parse(content).start.isWellFormed(), value]).toEqual([
      true,
      true,
      rows,
    ]);
  });

  it('masks an exception, and hands it whole to onError under the id that the model sees', async () => {
    const thrown = new Error('password=hunter2');
    const onError = jest.fn();
    const result = await probe(() => Promise.reject(thrown), {}, { onError });
    expect(JSON.stringify(result)).not.toContain('hunter2');
    expect(onError).toHaveBeenCalledWith(
      thrown,
      expect.objectContaining({ tool: 'probe', errorId: /err_\w+/.exec(result.content)[0] }),
    );
    expect((await probe(() => Promise.reject(thrown), {}, { exposeErrors: true })).content).toContain('hunter2');
  });

  it("shows a ToolError's message, within the limit", async () => {
    const { content, error } = await probe(() => Promise.reject(new ToolError(`No stock. ${'x'.repeat(5000)}`)));
    expect([error.code, content.slice(0, 9), content.length]).toEqual(['tool_failed', 'No stock.', 2000]);
  });
});

describe('deadlines and cancellation', () => {
  it.each([
    [false, 'unknown'],
    [true, 'error'],
  ])('believes a handler that does not know its outcome (readOnly: %p)', async (readOnly, status) => {
    const onError = jest.fn();
    const result = await probe(() => Promise.reject(new UnknownOutcomeError('hunter2')), { readOnly }, { onError });
    expect([result.status, result.content.includes('hunter2'), onError.mock.calls.length]).toEqual([status, false, 1]);
  });

  it.each([
    [true, 'timeout'],
    [false, undefined],
  ])('aborts the signal at the deadline (readOnly: %p)', async (readOnly, code) => {
    const aborted = gate();
    const handler = (_, { signal }) =>
      new Promise((_, reject) =>
        signal.addEventListener('abort', () => (aborted.open(signal.reason.name), reject(signal.reason))),
      );
    const result = await probe(handler, { readOnly, timeoutMs: 100 });
    expect([result.status, result.error?.code, await aborted.opened]).toEqual([
      code ? 'error' : 'unknown',
      code,
      'TimeoutError',
    ]);
  });

  it('does not start a call that is already cancelled', async () => {
    const handler = jest.fn();
    expect((await probe(handler, {}, {}, { signal: AbortSignal.abort() })).error.code).toBe('cancelled');
    expect(handler).not.toHaveBeenCalled();
  });
});

describe('the memory store', () => {
  it('evicts finished sessions, and never a waiting one or a recent key', async () => {
    const runtime = desk(memoryStore({ maxSessions: 3 })).deploy();
    const kept = [await runtime.call(refundOf(250)), await runtime.call({ ...refundOf(5), key: 'k' })];
    for (let i = 0; i < 10; i++) await runtime.call(refundOf(5));
    await runtime.call(refundOf(250));
    await expect(runtime.call(refundOf(5))).rejects.toMatchObject({ code: 'store_full' });
    for (const { sessionId } of kept) expect((await runtime.session(sessionId)).id).toBe(sessionId);
  });

  it('lets a key go once its retention has passed', async () => {
    const runtime = desk(memoryStore({ maxSessions: 1, keyRetention: 5 })).deploy();
    await runtime.call({ ...refundOf(5), key: 'a' });
    await sleep(10);
    expect((await runtime.call({ ...refundOf(5), key: 'b' })).status).toBe('ok');
  });

  it('warns once in production that a waiting call will be lost', async () => {
    const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
    const env = jest.replaceProperty(process.env, 'NODE_ENV', 'production');
    const runtime = desk().deploy({}, { store: undefined });
    for (const amount of [5, 250, 250]) await runtime.call(refundOf(amount));
    env.restore();
    expect(warn.mock.calls).toEqual([[expect.stringContaining('memory store')]]);
    warn.mockRestore();
  });
});
