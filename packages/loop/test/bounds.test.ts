import { describe, expect, it, jest } from '@jest/globals';
import { defineTool } from '@countersign/core';
import { manualClock, scriptedModel } from '@countersign/loop/testing';
import { z } from 'zod';
import { after, clerk, desk, gate, manager, never, overHundred, refundOf, resultsIn, sleep } from './desk.js';

const limits = { checkTimeoutMs: 5000 };
const codeOf = (promise) => promise.catch((error) => error.code);

describe('application code that hangs', () => {
  const approvers = ({ roles }) => roles.includes('manager');
  const hangingValidator = z.object({ order: z.string(), amount: z.number().refine(never) });
  const inputSchema = z.object({ order: z.string(), amount: z.number() });

  async function waiting(broken, count = 1) {
    const { deploy, ...site } = desk();
    const clock = manualClock();
    const tool = { inputSchema, approval: { ...overHundred, approvers } };
    const asked = [];
    for (let i = 0; i < count; i++) asked.push(await deploy(tool).call({ ...refundOf(250), principal: clerk }));
    const { approvals } = deploy({ ...tool, ...broken }, { clock, limits });
    const inTime = (work) => after(clock, limits.checkTimeoutMs, codeOf(work));
    return { ...site, id: asked[0].approvalId, approvals, inTime };
  }

  describe.each([
    ['a validator', { inputSchema: hangingValidator }],
    ['an approver rule', { approval: { ...overHundred, approvers: never } }],
  ])('in %s', (_, broken) => {
    it('holds up get, approve and reject for one limit, and the request still waits', async () => {
      const { id, approvals, inTime, errors } = await waiting(broken);
      expect([
        await inTime(approvals.get(id, { for: manager })),
        await inTime(approvals.approve(id, { by: manager })),
        await inTime(approvals.reject(id, { by: manager })),
      ]).toEqual(['not_found', 'forbidden', 'forbidden']);
      expect([(await approvals.get(id)).status, errors.length]).toEqual(['pending', 3]);
    });

    it('holds up a page for one limit, however many requests there are', async () => {
      const { approvals, inTime } = await waiting(broken, 7);
      expect(await inTime(approvals.list({ for: manager, limit: 2 }))).toEqual({
        items: [],
        cursor: expect.any(String),
      });
    });
  });

  it('refuses an edit that cannot be validated in time', async () => {
    const { id, approvals, inTime } = await waiting({ inputSchema: hangingValidator });
    expect(await inTime(approvals.approve(id, { by: manager, edit: { amount: 180 } }))).toBe('invalid_edit');
  });

  it('leaves out of tools() only the tool for which authorize gives no answer', async () => {
    const { deploy, errors } = desk();
    const clock = manualClock();
    const tools = [defineTool({ name: 'stock', inputSchema: {}, handler: () => 3 })];
    const runtime = deploy({}, { tools, clock, limits, authorize: ({ name }) => name === 'stock' || never() });
    expect(await after(clock, limits.checkTimeoutMs, runtime.tools())).toMatchObject([{ name: 'stock' }]);
    expect(errors).toHaveLength(1);
  });

  it("gives the checks their own limit, and not the handler's", async () => {
    const clock = manualClock();
    const policy = () => clock.advance(4000).then(() => 'allow');
    const runtime = desk().deploy({}, { clock, policy, limits: { ...limits, timeoutMs: 100 } });
    expect((await runtime.call(refundOf(5))).status).toBe('ok');
  });
});

describe('a reply', () => {
  function reading(count, options = {}) {
    const seen = { running: 0, most: 0, runs: 0 };
    async function handler() {
      seen.most = Math.max(seen.most, ++seen.running);
      await sleep(1);
      seen.running--;
      return ++seen.runs;
    }
    const tools = [defineTool({ name: 'read', inputSchema: {}, readOnly: true, handler })];
    const model = scriptedModel([{ toolCalls: Array(count).fill({ name: 'read' }) }, { text: 'Done.' }]);
    return {
      seen,
      model,
      run: desk()
        .deploy({}, { tools, model, ...options })
        .run({ input: 'Go.' }),
    };
  }

  it.each([
    [undefined, 32],
    [3, 3],
  ])('runs its readOnly calls maxParallelCalls (%p) at a time', async (maxParallelCalls, most) => {
    const { seen, run } = reading(70, { limits: { maxParallelCalls } });
    expect([(await run).status, seen]).toMatchObject(['done', { most, runs: 70 }]);
  });

  it.each([
    [10_000, undefined, 0],
    [4, 3, 0],
    [3, 3, 3],
  ])('of %d calls under maxCallsPerReply %p runs %d', async (count, maxCallsPerReply, runs) => {
    const { seen, run, model } = reading(count, { limits: { maxCallsPerReply } });
    expect([(await run).status, seen.runs]).toEqual(['done', runs]);
    if (runs === 0) expect(resultsIn(model.requests[1])).toEqual([expect.stringContaining(`had ${count} calls`)]);
  });
});

describe('a message', () => {
  it.each([
    [undefined, 'x'.repeat(50 * 2 ** 20)],
    [5, 'ééé'],
  ])('over messageBytes (%p) is refused, and nothing is stored', async (messageBytes, input) => {
    const { deploy, store } = desk();
    const runtime = deploy({}, { model: scriptedModel([]), limits: { messageBytes } });
    for (const method of ['run', 'enqueue'])
      await expect(runtime[method]({ input, sessionId: 'chat' })).rejects.toThrow('limits.messageBytes');
    expect(await store.read('chat', 0)).toEqual([]);
  });
});

describe('close', () => {
  async function overdue() {
    const { deploy, pay } = desk();
    const [clock, slow] = [manualClock(), gate()];
    const runtime = deploy({ handler: (input) => slow.opened.then(() => pay(input)) }, { clock });
    const { callId } = await after(clock, '1m', runtime.call(refundOf(5)));
    return { runtime, clock, slow, status: async () => (await deploy().audit.get(callId)).status };
  }

  it('waits for the result of a handler that has passed its deadline', async () => {
    const { runtime, clock, slow, status } = await overdue();
    const closed = runtime.close().then(status);
    await clock.advance(4999);
    slow.open();
    expect(await closed).toBe('ok');
  });

  it('waits no longer than closeTimeoutMs', async () => {
    const { runtime, clock, status } = await overdue();
    expect(await after(clock, 5000, runtime.close().then(status))).toBe('unknown');
  });
});

describe("a method's unknown option", () => {
  const runtime = desk().deploy({}, { model: scriptedModel([{ text: 'One.' }, { text: 'Two.' }]) });

  it.each([
    ['sessionId', () => runtime.run({ input: 'Go.', sessionID: 'chat' })],
    ['principal', () => runtime.tools({ principle: clerk })],
    ['agent', () => runtime.call({ ...refundOf(5), agents: 'public' })],
    ['key', () => runtime.call({ ...refundOf(5), Key: 'k' })],
    ['tenant', () => runtime.audit.list({ tenants: 'north' })],
    ['for', () => runtime.approvals.list({ For: manager })],
    ['for', () => runtime.approvals.list({ principal: manager })],
    ['for', () => runtime.approvals.get('id', { by: manager })],
    ['for', () => runtime.resume('chat', { tenant: 'north' })],
    ['tenant', () => runtime.audit.list({ for: manager })],
    ['edit', () => runtime.approvals.approve('id', { by: manager, edits: { amount: 1 } })],
  ])('is refused as a near miss of %s', async (meant, misuse) => {
    await expect(misuse()).rejects.toMatchObject({ code: 'invalid_request', message: expect.stringContaining(meant) });
  });

  it('is not taken for a near miss when it is a common name with another meaning', async () => {
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
    expect((await runtime.call({ ...refundOf(5), userAgent: 'curl', apiKey: 'k' })).status).toBe('ok');
    warn.mockRestore();
  });

  it('is otherwise warned of once', async () => {
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
    for (const text of ['One.', 'Two.']) expect((await runtime.run({ input: 'Go.', temperature: 0 })).text).toBe(text);
    expect(warn.mock.calls).toEqual([[expect.stringContaining('temperature'), 'CountersignWarning']]);
    warn.mockRestore();
  });
});
