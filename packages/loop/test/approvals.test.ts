import { describe, expect, it } from '@jest/globals';
import { defineTool, ToolError } from '@countersign/core';
import { manualClock, scriptedModel } from '@countersign/loop/testing';
import { z } from 'zod';
import { after, clerk, desk, diesAt, gate, manager, overHundred, refundOf, resultsIn, sleep, until } from './desk.js';

const ask = (runtime, amount = 250, more = {}) => runtime.call({ ...refundOf(amount), principal: clerk, ...more });
const code = (promise) =>
  promise.then(
    () => 'accepted',
    (error) => error.code,
  );

describe('who decides', () => {
  it('lets only the requester confirm, and tells the handler who did', async () => {
    const runtime = desk().deploy({ approval: 'always', handler: (_, ctx) => ctx.approval });
    const { sessionId, approvalId } = await ask(runtime);
    expect(await code(runtime.approvals.approve(approvalId, { by: manager }))).toBe('forbidden');
    await runtime.approvals.approve(approvalId, { by: clerk, comment: 'Sure.' });
    expect((await runtime.resume(sessionId)).calls[0].value).toEqual({
      id: approvalId,
      by: clerk,
      comment: 'Sure.',
      at: expect.any(String),
    });
  });

  it('lets anyone confirm a call that had no principal', async () => {
    const runtime = desk().deploy({ approval: 'always' });
    const { approvalId } = await ask(runtime, 5, { principal: undefined });
    expect((await runtime.approvals.list({ for: manager })).items).toHaveLength(1);
    expect(await code(runtime.approvals.approve(approvalId, { by: manager }))).toBe('accepted');
  });

  it('never lets the requester, a guest, another tenant or nobody countersign', async () => {
    const runtime = desk().deploy();
    const { approvalId } = await ask(runtime, 250, { principal: { ...manager, id: 7 } });
    const deciders = [
      { ...manager, id: '7' },
      clerk,
      { ...manager, tenant: 'south' },
      { ...manager, tenant: undefined },
      undefined,
      { ...clerk, roles: 'manager' },
    ];
    const codes = await Promise.all(deciders.map((by) => code(runtime.approvals.approve(approvalId, { by }))));
    expect(codes).toEqual(['forbidden', 'forbidden', 'not_found', 'not_found', 'invalid_request', 'invalid_request']);
  });

  it('refuses `for: undefined`, which a failed authentication would send', async () => {
    const runtime = desk().deploy();
    const { sessionId, approvalId } = await ask(runtime);
    const reads = [
      runtime.approvals.list({ for: undefined }),
      runtime.approvals.get(approvalId, { for: undefined }),
      runtime.session(sessionId, { for: undefined }),
    ];
    expect(await Promise.all(reads.map(code))).toEqual(Array(3).fill('invalid_request'));
  });

  it('judges an approver rule on the edited input', async () => {
    const { deploy, ledger } = desk();
    const runtime = deploy({ approval: { ...overHundred, approvers: (by, { input }) => input.amount <= by.limit } });
    const { sessionId, approvalId } = await ask(runtime);
    const answer = (limit, edit) => code(runtime.approvals.approve(approvalId, { by: { ...manager, limit }, edit }));
    expect([await answer(200), await answer(300, { amount: 900 }), await answer(200, { amount: 180 })]).toEqual([
      'forbidden',
      'forbidden',
      'accepted',
    ]);
    await runtime.resume(sessionId);
    expect(ledger).toEqual([180]);
  });

  it('applies every layer: all approvers, the common editable fields and the shortest expiry', async () => {
    const finance = { when: () => false, approvers: ['finance'], editable: ['order', 'amount'], expiresIn: '1h' };
    const runtime = desk().deploy({ approval: [{ ...overHundred, expiresIn: '2d' }, finance] });
    const request = await runtime.approvals.get((await ask(runtime)).approvalId);
    expect([request.editable, Date.parse(request.expiresAt) - Date.parse(request.requestedAt)]).toEqual([
      ['amount'],
      3_600_000,
    ]);
    expect(await code(runtime.approvals.approve(request.id, { by: manager }))).toBe('forbidden');
    expect(
      await code(runtime.approvals.approve(request.id, { by: { ...manager, roles: ['manager', 'finance'] } })),
    ).toBe('accepted');
  });

  it('runs an inline confirmation on true, and rejects it on false', async () => {
    const { deploy, ledger } = desk();
    const model = scriptedModel([{ toolCalls: [refundOf(1), refundOf(2)] }, { text: 'Done.' }]);
    const onApproval = ({ input }) => input.amount === 2;
    const result = await deploy({ approval: 'always' }, { model }).run({ input: 'Go.', principal: clerk, onApproval });
    expect(result).toMatchObject({ status: 'done', calls: [{ reason: 'rejected' }, { status: 'ok' }] });
    expect(ledger).toEqual([2]);
  });
});

describe('policies', () => {
  it.each([() => undefined, () => 'yes', () => Promise.reject(new Error('password=hunter2'))])(
    'blocks a call whose predicate is broken',
    async (approval) => {
      const { deploy, ledger, errors } = desk();
      const result = await ask(deploy({ approval }));
      expect([result.error.code, result.content.includes('hunter2'), ledger, errors.length]).toEqual([
        'policy_failed',
        false,
        [],
        1,
      ]);
    },
  );

  it('blocks a call whose predicate never answers', async () => {
    const runtime = desk().deploy({ approval: () => new Promise(() => {}) }, { limits: { checkTimeoutMs: 10 } });
    expect((await ask(runtime)).error.code).toBe('policy_failed');
  });

  it.each([
    ['allow', 250, 'waiting'],
    ['allow', 5, 'ok'],
    ['ask', 5, 'waiting'],
    ['deny', 5, 'denied'],
    [true, 5, 'error'],
  ])("lets the runtime's %p only tighten, for %d", async (ruling, amount, status) => {
    expect((await ask(desk().deploy({}, { policy: () => ruling }), amount)).status).toBe(status);
  });

  it.each([
    ['denies', () => 'deny', 'forbidden'],
    ['alters the input', (call) => ((call.input.amount = 999), 'allow'), 'changed'],
  ])('does not run an approved call when the policy now %s', async (_, policy, reason) => {
    const { deploy, ledger } = desk();
    const { sessionId, approvalId } = await ask(deploy());
    await deploy().approvals.approve(approvalId, { by: manager });
    expect([(await deploy({}, { policy }).resume(sessionId)).calls[0].reason, ledger]).toEqual([reason, []]);
  });

  it('judges each call of a turn after the effects before it', async () => {
    const { deploy, ledger } = desk();
    const approval = ({ amount }) => ledger.reduce((sum, paid) => sum + paid, amount) > 100;
    const model = scriptedModel([{ toolCalls: [refundOf(60), refundOf(60)] }]);
    const { calls } = await deploy({ approval }, { model }).run({ input: 'Go.' });
    expect([calls.map(({ status }) => status), ledger]).toEqual([['ok', 'waiting'], [60]]);
  });

  it('does not run when the same arguments now give another input', async () => {
    const { deploy, ledger } = desk();
    const times = (factor) => ({
      inputSchema: z.object({ order: z.string(), amount: z.number().transform((n) => n * factor) }),
    });
    const { sessionId, approvalId } = await ask(deploy(times(1)));
    await deploy(times(1)).approvals.approve(approvalId, { by: manager });
    expect([(await deploy(times(100)).resume(sessionId)).calls[0].reason, ledger]).toEqual(['changed', []]);
  });

  it('keeps the approval when refreshPrincipal fails, and runs it later', async () => {
    const { deploy, ledger } = desk();
    const { sessionId, approvalId } = await ask(deploy());
    await deploy().approvals.approve(approvalId, { by: manager });
    const refreshPrincipal = () => Promise.reject(new Error('down'));
    expect((await deploy({}, { refreshPrincipal }).resume(sessionId)).status).toBe('waiting');
    expect(ledger).toEqual([]);
    await deploy().resume(sessionId);
    expect(ledger).toEqual([250]);
  });
});

describe('edits', () => {
  it.each([{ order: 'B-2' }, { amount: '180' }, { amount: NaN }, JSON.parse('{"__proto__":{"amount":1}}'), [], null])(
    'refuses %j and goes on waiting',
    async (edit) => {
      const runtime = desk().deploy();
      const { approvalId } = await ask(runtime);
      expect(await code(runtime.approvals.approve(approvalId, { by: manager, edit }))).toBe('invalid_edit');
      expect((await runtime.approvals.get(approvalId)).status).toBe('pending');
    },
  );

  it('keeps a computed default and recomputes a derived field', async () => {
    let next = 0;
    const inputSchema = z
      .object({ order: z.string(), amount: z.number(), ref: z.number().default(() => ++next) })
      .transform((input) => ({ ...input, cents: input.amount * 100 }));
    const runtime = desk().deploy({ inputSchema, handler: (input) => input });
    const { sessionId, approvalId } = await ask(runtime);
    const { input } = await runtime.approvals.approve(approvalId, { by: manager, edit: { amount: 180 } });
    expect((await runtime.resume(sessionId)).calls[0].value).toEqual({
      order: 'A-1',
      amount: 180,
      cents: 18_000,
      ref: input.ref,
    });
  });

  it('is not moved by changes to a request that was handed out', async () => {
    const { deploy, ledger } = desk();
    const runtime = deploy();
    const args = { order: 'A-1', amount: 250 };
    const { sessionId, approvalId } = await ask(runtime, 0, { arguments: args });
    args.amount = 1;
    (await runtime.approvals.approve(approvalId, { by: manager })).input.amount = 2;
    await runtime.resume(sessionId);
    expect(ledger).toEqual([250]);
  });
});

describe('ending a request', () => {
  it('lets only the requester withdraw', async () => {
    const runtime = desk().deploy();
    const { sessionId, approvalId } = await ask(runtime);
    expect(await code(runtime.approvals.withdraw(approvalId, { by: manager }))).toBe('forbidden');
    await runtime.approvals.withdraw(approvalId, { by: clerk });
    expect(await code(runtime.approvals.approve(approvalId, { by: manager }))).toBe('already_decided');
    expect((await runtime.resume(sessionId)).calls[0].reason).toBe('withdrawn');
  });

  it('expires with nothing running, whether or not it was approved in time', async () => {
    const { deploy, ledger } = desk();
    const clock = manualClock();
    const runtime = deploy({ approval: { ...overHundred, expiresIn: '2d' } }, { clock });
    const [late, unused] = [await ask(runtime), await ask(runtime)];
    await runtime.approvals.approve(unused.approvalId, { by: manager });
    await clock.advance('2d');
    expect((await runtime.approvals.list({ status: 'pending' })).items).toEqual([]);
    expect((await runtime.approvals.list({ status: 'expired' })).items).toMatchObject([{ id: late.approvalId }]);
    expect(await code(runtime.approvals.approve(late.approvalId, { by: manager }))).toBe('expired');
    for (const { sessionId } of [late, unused])
      expect((await runtime.resume(sessionId)).calls[0].reason).toBe('expired');
    expect(ledger).toEqual([]);
  });
});

describe('listing', () => {
  it('pages what an approver may decide, and adds their own on request', async () => {
    const runtime = desk().deploy();
    const ids = [];
    for (let i = 0; i < 5; i++) ids.push((await ask(runtime)).approvalId);
    const own = await ask(runtime, 250, { principal: manager });
    await ask(runtime, 250, { principal: { ...clerk, tenant: 'south' } });
    const pages = [await runtime.approvals.list({ for: manager, status: 'pending', limit: 2 })];
    while (pages.at(-1).cursor)
      pages.push(await runtime.approvals.list({ for: manager, limit: 2, cursor: pages.at(-1).cursor }));
    expect(pages.map(({ items }) => items.length)).toEqual([2, 2, 1]);
    expect(pages.flatMap(({ items }) => items.map(({ id }) => id)).sort()).toEqual(ids.sort());
    const { items } = await runtime.approvals.list({ for: manager, includeOwn: true });
    expect(items.find(({ id }) => id === own.approvalId).allowed).toEqual(['withdraw']);
  });

  it.each([{ status: 'waiting' }, { limit: 0 }, { cursor: 'nonsense' }, { order: 'up' }])(
    'refuses %j',
    async (filters) => {
      expect(await code(desk().deploy().approvals.list(filters))).toBe('invalid_request');
    },
  );
});

describe('an approved call of unknown outcome', () => {
  async function park(replies, handler) {
    const { deploy, ledger, pay } = desk();
    const slow = gate();
    const model = scriptedModel([{ toolCalls: [refundOf(250), refundOf(300)] }, ...replies]);
    const slowly = (input) => (input.amount === 250 ? slow.opened.then(() => (handler ?? pay)(input)) : pay(input));
    const clock = manualClock();
    const runtime = deploy({ handler: slowly }, { model, clock });
    const { sessionId, approvals } = await runtime.run({ input: 'Go.', principal: clerk });
    for (const { id } of approvals) await runtime.approvals.approve(id, { by: manager });
    const parked = await after(clock, '1m', runtime.resume(sessionId));
    expect([parked.status, ledger, model.requests.length]).toEqual(['unknown', [], 1]);
    return { runtime, sessionId, callId: parked.calls[0].callId, slow, ledger, model };
  }

  it('parks the session until its result arrives', async () => {
    const { runtime, sessionId, slow, ledger } = await park([{ text: 'Done.' }]);
    slow.open();
    await until(async () => (await runtime.resume(sessionId)).status === 'done');
    expect(ledger).toEqual([250, 300]);
  });

  it.each([
    [true, 'receipt 9'],
    [false, 'did not take effect'],
  ])('is settled once by an operator (happened: %p)', async (happened, told) => {
    const { runtime, sessionId, callId, ledger, model } = await park([{ text: 'Done.' }]);
    const finding = { by: manager, happened, result: 'receipt 9' };
    expect(await code(runtime.settle(callId, { ...finding, by: { ...manager, tenant: 'south' } }))).toBe('not_found');
    await runtime.settle(callId, finding);
    expect(await code(runtime.settle(callId, finding))).toBe('not_unknown');
    expect([(await runtime.resume(sessionId)).status, ledger]).toEqual(['done', [300]]);
    expect(resultsIn(model.requests[1])[0]).toContain(told);
  });

  it.each([
    [new Error('socket closed'), 'unknown'],
    [new ToolError('Declined.'), 'error'],
  ])('takes a late %p as %s', async (error, status) => {
    const { runtime, callId, slow } = await park([], () => Promise.reject(error));
    slow.open();
    await sleep(20);
    expect((await runtime.audit.get(callId)).status).toBe(status);
  });

  it('lets the model answer the user meanwhile, and change nothing', async () => {
    const { runtime, sessionId, ledger } = await park([{ toolCalls: [refundOf(99)] }, { text: 'It needs checking.' }]);
    const result = await runtime.run({ sessionId, principal: clerk, input: 'Try again.' });
    expect(result).toMatchObject({ status: 'unknown', text: 'It needs checking.' });
    expect([result.calls.at(-1).reason, ledger]).toEqual(['forbidden', []]);
  });
});

describe('after a crash', () => {
  it('runs an idempotent call again with the same key and defaults, a bounded number of times', async () => {
    const { deploy, store } = desk();
    const clock = manualClock();
    const attempts = [];
    const inputSchema = z.object({
      order: z.string(),
      amount: z.number(),
      ref: z.number().default(() => Math.random()),
    });
    const tool = {
      inputSchema,
      idempotent: true,
      timeoutMs: 100,
      handler: ({ ref }, ctx) => attempts.push(`${ctx.idempotencyKey} ${ref}`),
    };
    for (let i = 0; i < 3; i++) {
      const doomed = diesAt(store, 'call.finished');
      void ask(deploy(tool, { store: doomed.store, clock }), 5, { key: 'k' });
      await doomed.died;
      await clock.advance(100);
    }
    expect((await ask(deploy(tool, { clock }), 5, { key: 'k' })).status).toBe('unknown');
    expect(attempts).toEqual(Array(3).fill(attempts[0]));
  });

  it('says unknown, not denied, when a started call may no longer run again', async () => {
    const { deploy, store, ledger } = desk();
    const clock = manualClock();
    const tool = { idempotent: true, timeoutMs: 100 };
    const doomed = diesAt(store, 'call.finished');
    void ask(deploy(tool, { store: doomed.store, clock }), 5, { key: 'k' });
    await doomed.died;
    await clock.advance(100);
    expect([(await ask(deploy(tool, { authorize: () => false, clock }), 5, { key: 'k' })).status, ledger]).toEqual([
      'unknown',
      [5],
    ]);
  });

  it('runs a call that was never claimed', async () => {
    const { deploy, store, ledger } = desk();
    const doomed = diesAt(store, 'call.started');
    const tools = [defineTool({ name: 'other', inputSchema: {}, handler: () => ledger.push('other') })];
    const model = scriptedModel([{ toolCalls: [refundOf(5), { name: 'other' }] }, { text: 'Done.' }]);
    void deploy({}, { store: doomed.store, model, tools }).run({ input: 'Go.', sessionId: 'chat' });
    await doomed.died;
    expect([(await deploy({}, { model, tools }).resume('chat')).text, ledger]).toEqual(['Done.', [5, 'other']]);
  });
});
