// An approval is spent only by a handler that started or by a real refusal.
import { describe, expect, it } from '@jest/globals';
import { ToolError } from '@countersign/core';
import { manualClock, scriptedModel } from '@countersign/loop/testing';
import { after, clerk, desk, gate, holds, manager, never, overHundred, refundOf, through } from './desk.js';

const down = () => Promise.reject(new Error('Down.'));

async function approved(tool = {}) {
  const site = desk();
  const clock = manualClock();
  const deploy = (options = {}, changes = {}) => site.deploy({ ...tool, ...changes }, { clock, ...options });
  const { sessionId, approvalId, callId } = await deploy().call({ ...refundOf(250), principal: clerk });
  await deploy().approvals.approve(approvalId, { by: manager });
  const history = async () => (await deploy().audit.get(callId)).history.slice(3);
  /** The store, with each append that holds an event of this type made through `around`. */
  const storeAt = (type, around) =>
    through(site.store, {
      append: (...args) =>
        holds(args[2], type) ? around(() => site.store.append(...args)) : site.store.append(...args),
    });
  return { ...site, deploy, clock, sessionId, approvalId, history, storeAt };
}

describe('a check that fails as an approved call resumes', () => {
  const CHECKS = ['authorize', 'policy', 'context', 'refreshPrincipal'];

  it.each(CHECKS.flatMap((check) => [[check, 'throws', down] as const, [check, 'hangs', never] as const]))(
    'leaves it approved when %s %s, and the next resume pays once',
    async (check, _, broken) => {
      const { deploy, clock, sessionId, ledger, errors, history } = await approved();
      const first = await after(clock, '1m', deploy({ [check]: broken }).resume(sessionId));
      expect([first.status, ledger, errors.length]).toEqual(['waiting', [], 1]);
      expect(first.calls[0].content).toContain('will be tried again');
      expect([(await deploy().resume(sessionId)).status, ledger]).toEqual(['done', [250]]);
      expect(await history()).toMatchObject([{ type: 'deferred', code: 'check_failed' }, { attempt: 1 }, {}]);
    },
  );

  it('ends it when the check refuses with a ToolError', async () => {
    const { deploy, sessionId, ledger } = await approved();
    await deploy({ policy: () => Promise.reject(new ToolError('The account is frozen.')) }).resume(sessionId);
    expect([(await deploy().resume(sessionId)).calls[0].content, ledger]).toEqual([
      expect.stringContaining('frozen'),
      [],
    ]);
  });

  it('makes workers wait longer each time, and does not grow the log for a caller who polls', async () => {
    const { deploy, clock, store, sessionId, history } = await approved();
    for (const waitMs of [1000, 3000, 9000]) {
      for (let poll = 0; poll < 5; poll++) await deploy({ authorize: down }).resume(sessionId);
      await clock.advance(waitMs - 1);
      expect(await store.listDue(clock.now(), 1)).toEqual([]);
      await clock.advance(1);
      expect(await store.listDue(clock.now(), 1)).toEqual([sessionId]);
    }
    expect(await history()).toHaveLength(3);
  });

  it.each([
    ['withdrawn by its requester', 'withdraw', clerk, 'withdrawn'],
    ['rejected by an approver', 'reject', manager, 'rejected'],
  ])('lets it be %s from then on', async (_, method, by, reason) => {
    const { deploy, sessionId, approvalId, ledger } = await approved();
    const { approvals } = deploy();
    await expect(approvals[method](approvalId, { by })).rejects.toMatchObject({ code: 'already_decided' });
    await deploy({ authorize: down }).resume(sessionId);
    expect((await approvals.get(approvalId, { for: by })).allowed).toEqual([method]);
    await approvals[method](approvalId, { by });
    expect([(await deploy().resume(sessionId)).calls[0].reason, ledger]).toEqual([reason, []]);
  });

  it('does not keep it past its expiry', async () => {
    const { deploy, clock, sessionId, ledger } = await approved({ approval: { ...overHundred, expiresIn: '1h' } });
    await deploy({ authorize: down }).resume(sessionId);
    await clock.advance('1h');
    expect([(await deploy().resume(sessionId)).calls[0].reason, ledger]).toEqual(['expired', []]);
  });

  it('does not hold up the other approved calls of its session', async () => {
    const { deploy, ledger } = desk();
    const model = scriptedModel([{ toolCalls: [refundOf(250), refundOf(300)] }]);
    const { sessionId, approvals } = await deploy({}, { model }).run({ input: 'Go.', principal: clerk });
    for (const { id } of approvals) await deploy().approvals.approve(id, { by: manager });
    const policy = ({ input }) => (input.amount === 250 ? down() : 'allow');
    expect([(await deploy({}, { policy }).resume(sessionId)).status, ledger]).toEqual(['waiting', [300]]);
  });
});

describe('a claim', () => {
  it("that is slow to commit takes nothing from the handler's time", async () => {
    const { deploy, clock, sessionId, ledger, pay, storeAt } = await approved();
    const store = storeAt('call.started', (append) => clock.advance('5m').then(append));
    const seenByOthers = [];
    async function handler(input) {
      await clock.advance('59s');
      seenByOthers.push((await deploy().resume(sessionId)).status);
      return pay(input);
    }
    const { calls } = await deploy({ store }, { handler }).resume(sessionId);
    expect([calls[0].status, seenByOthers, ledger]).toEqual(['ok', ['running'], [250]]);
  });

  it('that was slow to commit is unknown within a lease of its deadline, if its process dies', async () => {
    const { deploy, clock, sessionId, storeAt } = await approved();
    const store = storeAt('call.started', (append) => clock.advance('8h').then(append));
    const started = gate();
    const frozen = { now: clock.now, setTimer: () => () => {} };
    void deploy({ store, clock: frozen }, { handler: () => (started.open(), never()) }).resume(sessionId);
    await started.opened;
    await clock.advance('2m');
    expect((await deploy().resume(sessionId)).status).toBe('unknown');
  });

  it('is taken back when another process has called it unknown before its handler could start', async () => {
    const { deploy, clock, sessionId, ledger, storeAt } = await approved();
    const store = storeAt('call.started', async (append) => {
      const isTaken = await append();
      await clock.advance('1m');
      expect((await deploy().resume(sessionId)).status).toBe('unknown');
      return isTaken;
    });
    expect([(await deploy({ store }).resume(sessionId)).status, ledger]).toEqual(['waiting', []]);
    expect([(await deploy().resume(sessionId)).status, ledger]).toEqual(['done', [250]]);
  });

  it.each([
    ['is slower each time', (append, clock, tries) => clock.advance(10 ** tries * 60_000).then(append), 3],
    ['fails', down, 1],
  ])('is taken back when the store, asked to move its deadline, %s', async (_, extend, expectedTries) => {
    const { deploy, clock, sessionId, ledger, store } = await approved();
    let tries = 0;
    async function append(...args) {
      if (holds(args[2], 'call.started')) await clock.advance('1m');
      const commit = () => store.append(...args);
      return holds(args[2], 'call.extended') ? extend(commit, clock, ++tries) : commit();
    }
    const first = await deploy({ store: through(store, { append }) }).resume(sessionId);
    expect([first.status, tries, ledger]).toEqual(['waiting', expectedTries, []]);
    expect([(await deploy().resume(sessionId)).status, ledger]).toEqual(['done', [250]]);
  });

  it.each([
    ['commits, and its acknowledgement is lost', (append) => append().then(down)],
    ['does not commit at the first try', down],
  ])('that %s runs its call once', async (_, first) => {
    const { deploy, sessionId, ledger, storeAt, history } = await approved();
    let tries = 0;
    const store = storeAt('call.started', (append) => (tries++ === 0 ? first(append) : append()));
    expect([(await deploy({ store }).resume(sessionId)).calls[0].status, ledger]).toEqual(['ok', [250]]);
    expect(await history()).toMatchObject([{ type: 'started' }, { type: 'finished' }]);
  });

  it('that commits as the store goes away is taken back when the store returns', async () => {
    const { deploy, clock, sessionId, ledger, store } = await approved();
    let isDown = false;
    const read = (...args) => (isDown ? down() : store.read(...args));
    async function append(...args) {
      const isTaken = await (isDown ? down() : store.append(...args));
      isDown = holds(args[2], 'call.started');
      return isDown ? down() : isTaken;
    }
    await expect(deploy({ store: through(store, { read, append }) }).resume(sessionId)).rejects.toThrow('Down.');
    isDown = false;
    await clock.advance('2s');
    expect([(await deploy().resume(sessionId)).status, ledger]).toEqual(['done', [250]]);
  });

  it('is taken back when the context fails before the handler', async () => {
    const { deploy, sessionId, ledger, storeAt } = await approved();
    let isClaimed = false;
    const store = storeAt('call.started', (append) => ((isClaimed = true), append()));
    const context = (_, next) => (isClaimed ? down() : next());
    expect([(await deploy({ store, context }).resume(sessionId)).status, ledger]).toEqual(['waiting', []]);
    expect([(await deploy().resume(sessionId)).status, ledger]).toEqual(['done', [250]]);
  });

  it('is taken back when the context hangs before the handler, which then never starts', async () => {
    const { deploy, clock, sessionId, ledger, storeAt } = await approved();
    let isClaimed = false;
    const slow = gate();
    const store = storeAt('call.started', (append) => ((isClaimed = true), append()));
    const context = (_, next) => (isClaimed ? slow.opened.then(next) : next());
    expect((await after(clock, '1m', deploy({ store, context }).resume(sessionId))).status).toBe('waiting');
    slow.open();
    expect([(await deploy().resume(sessionId)).status, ledger]).toEqual(['done', [250]]);
  });

  it('keeps its result when the context would fail if it were entered once more', async () => {
    const { deploy, sessionId, ledger } = await approved();
    const context = (_, next) => (ledger.length > 0 ? down() : next());
    expect((await deploy({ context }).resume(sessionId)).calls[0].value).toEqual({ paid: 250 });
  });

  it("ends its handler's time no later than the deadline that others go by", async () => {
    const { deploy, clock, sessionId, storeAt } = await approved();
    const store = storeAt('call.started', (append) => clock.advance('1s').then(append));
    const started = gate();
    let signal;
    const resumed = deploy({ store }, { handler: (_, ctx) => (({ signal } = ctx), started.open(), never()) }).resume(
      sessionId,
    );
    await started.opened;
    await clock.advance('59s');
    expect([signal.aborted, (await resumed).status]).toEqual([true, 'unknown']);
  });

  it('is taken back when the caller cancels as it commits', async () => {
    const { deploy, sessionId, ledger, storeAt } = await approved();
    const abort = new AbortController();
    const store = storeAt('call.started', (append) => (abort.abort(), append()));
    await deploy({ store }).resume(sessionId, { signal: abort.signal });
    expect(ledger).toEqual([]);
    expect([(await deploy().resume(sessionId)).status, ledger]).toEqual(['done', [250]]);
  });
});
