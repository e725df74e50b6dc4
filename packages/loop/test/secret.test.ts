import { describe, expect, it } from '@jest/globals';
import { memoryStore } from '@countersign/loop';
import { manualClock } from '@countersign/loop/testing';
import { clerk, desk, manager, refundOf, through } from './desk.js';

const [OLD, NEW] = ['an old secret of some length', 'a new secret of some length'];

/** The store as someone with access to its rows has left it. */
const altered = (store, alter) =>
  through(store, {
    read: async (id, after) => (await store.read(id, after)).map((event) => alter(structuredClone(event))),
  });

async function approved(options = { secret: OLD }, edit = undefined) {
  const { deploy, ledger, store } = desk(memoryStore());
  const { sessionId, approvalId } = await deploy({}, options).call({ ...refundOf(250), principal: clerk });
  await deploy({}, options).approvals.approve(approvalId, { by: manager, edit });
  const resume = async (later) => (await deploy({}, later).resume(sessionId)).calls[0];
  return { resume, ledger, store };
}

describe('secret', () => {
  const larger = { arguments: '{"order":"A-1","amount":9000}', input: { order: 'A-1', amount: 9000 } };
  const changes = [
    ['the amount that was asked', 'approval.requested', larger],
    ['the requester', 'approval.requested', { requester: { ...clerk, roles: ['admin'] } }],
    ['the decider', 'approval.decided', { by: { ...manager, id: 'other' } }],
    ['an edit that nobody made', 'approval.decided', { edit: { ...larger, defaults: [], changes: { amount: 9000 } } }],
    ['the time of the decision', 'approval.decided', { at: 1 }],
    ['a signature that is removed', 'approval.decided', { signature: undefined }],
  ];

  it.each(changes)('does not run a call after a change to %s', async (_, type, change) => {
    const alter = (event) => (event.type === type ? { ...event, ...change } : event);
    const [signed, unsigned] = [await approved(), await approved({})];
    expect((await signed.resume({ secret: OLD, store: altered(signed.store, alter) })).reason).toBe('changed');
    await unsigned.resume({ store: altered(unsigned.store, alter) });
    expect([signed.ledger.length, unsigned.ledger.length]).toEqual([0, 1]);
  });

  it("does not take one request's decision for another's", async () => {
    const { deploy, ledger, store } = desk();
    const runtime = deploy({}, { secret: OLD });
    const [first, second] = [
      await runtime.call({ ...refundOf(250), principal: clerk }),
      await runtime.call({ ...refundOf(250), principal: clerk }),
    ];
    await runtime.approvals.approve(first.approvalId, { by: manager });
    const log = await store.read(first.sessionId, 0);
    const index = { at: Date.now(), dueAt: null, finished: false, keyed: false, calls: [] };
    await store.append(second.sessionId, log.length - 1, [{ ...log.at(-1), callId: second.callId }], index);
    expect([(await runtime.resume(second.sessionId)).calls[0].reason, ledger]).toEqual(['changed', []]);
  });

  it('does not let a manager approve a request that was changed before they saw it', async () => {
    const { deploy, store } = desk();
    const { approvalId } = await deploy({}, { secret: OLD }).call({ ...refundOf(9000), principal: clerk });
    const alter = (event) => (event.summary ? { ...event, summary: 'Refund 101' } : event);
    const runtime = deploy({}, { secret: OLD, store: altered(store, alter) });
    await expect(runtime.approvals.approve(approvalId, { by: manager })).rejects.toMatchObject({ code: 'changed' });
  });

  it.each([
    [[NEW, OLD], [180]],
    [[NEW], []],
  ])('after a rotation to %j pays %j', async (secret, paid) => {
    const { resume, ledger } = await approved({ secret: OLD }, { amount: 180 });
    await resume({ secret });
    expect(ledger).toEqual(paid);
  });

  it('loses no call in a rotation that keeps the old key until no earlier call is open', async () => {
    const { deploy, ledger } = desk();
    const clock = manualClock();
    const [behind, ahead, last] = [[OLD, NEW], [NEW, OLD], NEW].map((secret) => deploy({}, { secret, clock }));
    // While step 2 rolls out, a request that has the new key can get a decision that has the old one.
    const mixed = await ahead.call({ ...refundOf(250), principal: clerk });
    await behind.approvals.approve(mixed.approvalId, { by: manager });
    await clock.advance('1m');
    const earlierOpenCalls = { status: ['waiting', 'running', 'unknown'], to: new Date(clock.now()) };
    const later = await ahead.call({ ...refundOf(300), principal: clerk });
    await ahead.approvals.approve(later.approvalId, { by: manager });

    expect((await ahead.audit.list(earlierOpenCalls)).items).toMatchObject([{ callId: mixed.callId }]);
    await ahead.resume(mixed.sessionId);
    expect((await ahead.audit.list(earlierOpenCalls)).items).toEqual([]);
    await last.resume(later.sessionId);
    expect(ledger).toEqual([250, 300]);
  });

  it('signs with the first key of a list', async () => {
    const { resume } = await approved({ secret: [NEW, OLD] });
    expect((await resume({ secret: NEW })).status).toBe('ok');
  });

  it.each(['', 'short', []])('refuses %j at start-up', (secret) => {
    expect(() => desk().deploy({}, { secret })).toThrow('at least 16 characters');
  });
});
