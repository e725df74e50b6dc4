import { describe, expect, it } from '@jest/globals';
import { CountersignError, defineTool } from '@countersign/core';
import { manualClock, scriptedModel } from '@countersign/loop/testing';
import { after, clerk, desk, gate, holds, manager, never, refundOf, sleep, through, until } from './desk.js';

/** A store that stops the first append of this type until it is let go. */
function pausesAt(store, type) {
  const [reached, release] = [gate(), gate()];
  let isFirst = true;
  async function append(id, version, events, index) {
    if (isFirst && holds(events, type)) {
      isFirst = false;
      reached.open();
      await release.opened;
    }
    return store.append(id, version, events, index);
  }
  return { store: through(store, { append }), reached: reached.opened, release: release.open };
}

describe('two processes on one session', () => {
  it('judges a call again when another process has had an effect since', async () => {
    const { deploy, store, ledger } = desk();
    const model = scriptedModel([{ toolCalls: [refundOf(60), refundOf(61), refundOf(250)] }]);
    const policy = ({ input }) => (input.amount <= 100 && ledger.length > 0 ? 'deny' : 'allow');
    const behind = pausesAt(store, 'approval.requested');
    const run = deploy({}, { model, policy, store: behind.store }).run({ input: 'Go.', sessionId: 'chat' });
    await behind.reached;
    const stallsAfterPaying = (call) => (ledger.length > 0 ? never() : policy(call));
    const abort = new AbortController();
    const other = deploy({}, { policy: stallsAfterPaying }).resume('chat', { signal: abort.signal });
    await until(async () => holds(await store.read('chat', 0), 'call.finished'));
    behind.release();
    expect([(await run).calls.map(({ status }) => status), ledger]).toEqual([['ok', 'denied', 'waiting'], [60]]);
    abort.abort();
    await other;
  });

  it('keeps an approval when another process parks the session meanwhile', async () => {
    const { deploy, store, ledger } = desk();
    const model = scriptedModel([{ toolCalls: [refundOf(250), refundOf(300)] }, { text: 'Done.' }]);
    const { sessionId, approvals, calls } = await deploy({}, { model }).run({ input: 'Go.', principal: clerk });
    for (const { id } of approvals) await deploy().approvals.approve(id, { by: manager });
    const behind = pausesAt(store, 'call.finished');
    const policy = ({ input }) => (input.amount === 250 ? 'deny' : 'allow');
    const late = deploy({}, { policy, store: behind.store }).resume(sessionId);
    await behind.reached;
    const clock = manualClock();
    await after(clock, 200, deploy({ timeoutMs: 200, handler: never }, { clock }).resume(sessionId));
    behind.release();
    expect((await late).calls).toMatchObject([{ status: 'unknown' }, { status: 'waiting' }]);
    await deploy().settle(calls[0].callId, { by: manager, happened: false });
    await deploy({}, { model }).resume(sessionId);
    expect(ledger).toEqual([300]);
  });

  it('hands a later message to the workers at once when the run that would answer it is cancelled', async () => {
    const { deploy, store } = desk();
    const [abort, running] = [new AbortController(), gate()];
    const model = scriptedModel([{ toolCalls: [refundOf(5)] }]);
    const runtime = deploy({ handler: () => (running.open(), never()) }, { model });
    const first = runtime.run({ input: 'One.', sessionId: 'chat', signal: abort.signal });
    await running.opened;
    await runtime.run({ input: 'Two.', sessionId: 'chat' });
    abort.abort();
    await first;
    expect(await store.listDue(Date.now(), 10)).toEqual(['chat']);
  });
});

describe('a store that fails', () => {
  it('fails the run when it does not take an inline answer', async () => {
    const { deploy, store, ledger } = desk();
    const failure = new CountersignError('store_full', 'No room.');
    const append = (...args) => (holds(args[2], 'approval.decided') ? Promise.reject(failure) : store.append(...args));
    const runtime = deploy({ approval: 'always' }, { store: through(store, { append }) });
    await expect(runtime.call({ ...refundOf(5), onApproval: () => false })).rejects.toBe(failure);
    expect(ledger).toEqual([]);
  });

  it('shows the model only what it has stored, so that no message is passed over', async () => {
    const { deploy, store } = desk();
    const [slow, failed] = [gate(), gate()];
    let isDown = true;
    async function append(id, version, events, index) {
      if (holds(events, 'call.lost')) slow.open('late');
      await sleep(1);
      if (!isDown || !holds(events, 'call.finished')) return store.append(id, version, events, index);
      failed.open();
      throw new Error('store down');
    }
    const interrupted = async () => {
      await failed.opened;
      await deploy().enqueue({ input: 'Stop!', sessionId: 'chat' });
      return { text: 'First.' };
    };
    const model = scriptedModel([{ toolCalls: [refundOf(5)] }, interrupted, { text: 'Stopped.' }]);
    const runtime = deploy(
      { timeoutMs: 200, handler: () => slow.opened },
      { model, store: through(store, { append }) },
    );
    expect((await runtime.run({ input: 'Go.', sessionId: 'chat' })).text).toBe('Stopped.');
    isDown = false;
    await runtime.close();
  });

  it('saves the other kept results when it goes on refusing one', async () => {
    const { deploy, store } = desk();
    const refused = new Set(['{"paid":1}', '{"paid":2}']);
    const append = (...args) =>
      args[2].some(({ outcome }) => refused.has(outcome?.text))
        ? Promise.reject(new Error('no'))
        : store.append(...args);
    const runtime = deploy({}, { store: through(store, { append }) });
    for (const amount of [1, 2]) await expect(runtime.call(refundOf(amount))).rejects.toThrow('no');
    refused.delete('{"paid":2}');
    await runtime.close();
    expect((await deploy().audit.list({ status: 'ok' })).items).toMatchObject([{ input: { amount: 2 } }]);
  });
});

describe('code that never answers, or answers wrongly', () => {
  it('can be cancelled while authorize lists the tools', async () => {
    const abort = new AbortController();
    const runtime = desk().deploy({}, { model: scriptedModel([]), authorize: () => (abort.abort(), never()) });
    expect(await runtime.run({ input: 'Go.', signal: abort.signal })).toMatchObject({ reason: 'cancelled' });
  });

  it('fails the run when the tools are not listed in time, and lets it be resumed', async () => {
    const { deploy } = desk();
    const model = scriptedModel([{ text: 'Hello.' }]);
    const stuck = deploy({}, { model, authorize: never, limits: { checkTimeoutMs: 10 } });
    await expect(stuck.run({ input: 'Go.', sessionId: 'chat' })).rejects.toThrow('authorize');
    expect((await deploy({}, { model }).resume('chat')).text).toBe('Hello.');
  });

  it('does not leave workers to pay again and again for a reply that cannot be stored', async () => {
    const { deploy, store } = desk();
    const model = { generate: async () => ({ parts: [null], finishReason: 'stop' }) };
    await expect(deploy({}, { model }).run({ input: 'Go.' })).rejects.toMatchObject({ code: 'model_failed' });
    expect(await store.listDue(Infinity, 10)).toEqual([]);
  });

  it.each([
    ['before its first read', () => {}],
    ['while it waits for an event', async (reader) => void (await reader.next(), reader.next())],
  ])("stops a stream's run when the reader leaves %s", async (_, read) => {
    const stream = desk()
      .deploy({}, { model: scriptedModel([never]) })
      .stream({ input: 'Go.' });
    const reader = stream[Symbol.asyncIterator]();
    await read(reader);
    await reader.return();
    expect(await stream.result).toMatchObject({ reason: 'cancelled' });
  });
});

describe('a sensitive value', () => {
  async function published(tool, act) {
    const events = [];
    const tools = [defineTool({ name: 'unlock', sensitive: ['pin'], handler: () => 'open', ...tool })];
    const runtime = desk().deploy({}, { tools, onEvent: (event) => events.push(event) });
    await act(runtime, (pin) => runtime.call({ name: 'unlock', arguments: { pin }, principal: clerk }));
    expect(holds(events, 'call.finished')).toBe(true);
    return JSON.stringify([events, await runtime.audit.list()]);
  }
  const pinOf = (pin) => ({ type: 'object', properties: { pin }, required: ['pin'] });

  it.each([
    ['repaired', { inputSchema: { pin: Number } }, '73914862'],
    ['of the wrong type', { inputSchema: { pin: Number } }, 'x73914862'],
    ['not among those allowed', { inputSchema: pinOf({ enum: ['a'] }) }, '73914862'],
  ])('stays out of events and the audit trail when it is %s', async (_, tool, pin) => {
    expect(await published(tool, (_, call) => call(pin))).not.toContain('73914862');
  });

  it('stays out of them when it is long and an approver edits it', async () => {
    const tool = { inputSchema: { pin: String }, approval: { editable: ['pin'] } };
    const text = await published(tool, async (runtime, call) => {
      const { approvalId, sessionId } = await call('oldkey'.repeat(100));
      await runtime.approvals.approve(approvalId, { by: clerk, edit: { pin: 'newkey'.repeat(100) } });
      await runtime.resume(sessionId);
    });
    expect(text).not.toMatch(/oldkey|newkey/);
  });
});
