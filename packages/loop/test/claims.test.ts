// Checks take time and write nothing. These tests change the session while they run, so that only the claim can notice.
import { describe, expect, it } from '@jest/globals';
import { Delegation, defineTool, ToolError, UnknownOutcomeError } from '@countersign/core';
import { manualClock, scriptedModel } from '@countersign/loop/testing';
import { clerk, desk, diesAt, gate, manager, never, overHundred, refundOf, until } from './desk.js';

const NOTED = { text: 'Noted.' };
const handOver = defineTool({ name: 'hand_over', inputSchema: {}, handler: () => new Delegation('billing', 'Go.') });

/** Approved refunds of 250 and 300, in one session or in one child each. */
async function twoApproved({ inChildren = false, tool = {} } = {}) {
  const site = desk();
  const clock = manualClock();
  const replies = inChildren
    ? [
        { toolCalls: [handOver, handOver].map(({ name }) => ({ name })) },
        ...[250, 300].map((n) => ({ toolCalls: [refundOf(n)] })),
      ]
    : [{ toolCalls: [refundOf(250), refundOf(300)] }];
  const model = scriptedModel([...replies, ...Array(4).fill(NOTED)]);
  const limits = { checkTimeoutMs: 3_600_000 };
  const deploy = (changes = {}, options = {}) =>
    site.deploy(
      { ...tool, ...changes },
      { clock, model, limits, tools: [handOver], agents: { billing: {} }, ...options },
    );
  const { approvals } = await deploy().run({ input: 'Go.', principal: clerk });
  const approve = (index) => deploy().approvals.approve(approvals[index].id, { by: manager });
  const resume = (index, changes?, options?) => deploy(changes, options).resume(approvals[index].sessionId);

  /** Resumes one refund, and holds its checks until its lease has passed to whoever comes next. */
  async function stall(index, verdictLater = 'allow') {
    const [reached, release] = [gate(), gate()];
    let asked = 0;
    const policy = async () => (asked++ > 0 ? verdictLater : (reached.open(), await release.opened, 'allow'));
    await approve(index);
    const frozen = { now: clock.now, setTimer: () => () => {} };
    const resumed = resume(index, {}, { policy, clock: frozen });
    await reached.opened;
    await clock.advance('2m');
    return () => (release.open(), resumed);
  }
  return { ...site, clock, approve, resume, stall };
}

/** Lets the first refund run, and writes nothing about the second, which would itself make its checks stale. */
const onlyFirst = { policy: ({ input }) => (input.amount === 300 ? never() : 'allow') };

describe('an approved call that has passed its checks', () => {
  it('does not run if its request has expired meanwhile', async () => {
    const { stall, ledger } = await twoApproved({ tool: { approval: { ...overHundred, expiresIn: '2m' } } });
    const { calls } = await (await stall(0))();
    expect([calls[0].reason, ledger]).toEqual(['expired', []]);
  });

  it('does not run if another process has run it meanwhile', async () => {
    const { stall, resume, ledger } = await twoApproved();
    const goOn = await stall(0);
    await resume(0);
    await goOn();
    expect(ledger).toEqual([250]);
  });

  it('does not run if another process has denied it meanwhile', async () => {
    const { stall, resume, ledger } = await twoApproved();
    const goOn = await stall(0);
    await resume(0, {}, { authorize: () => false });
    await goOn();
    expect(ledger).toEqual([]);
  });

  it('is checked again if another call of its session has had an effect meanwhile', async () => {
    const { stall, approve, resume, ledger } = await twoApproved();
    const goOn = await stall(1, 'deny');
    await approve(0);
    let isAtSecond = false;
    void resume(0, {}, { policy: (call) => ((isAtSecond = call.input.amount === 300), onlyFirst.policy(call)) });
    await until(() => isAtSecond && ledger.length > 0);
    await goOn();
    expect(ledger).toEqual([250]);
  });

  it("does not run if a sibling's outcome has become unknown meanwhile", async () => {
    const { stall, approve, resume, ledger, clock } = await twoApproved({ inChildren: true });
    const goOn = await stall(1);
    await approve(0);
    const started = [];
    const handler = ({ amount }) => (started.push(amount), Promise.reject(new UnknownOutcomeError('Hung up.')));
    await resume(0, { handler }, onlyFirst);
    await clock.advance('2m');
    await goOn();
    expect([started, ledger]).toEqual([[250], []]);
  });

  it.each([
    ['its session', false],
    ['a sibling', true],
  ])('does not run beside a call that %s has started meanwhile', async (_, inChildren) => {
    const { stall, approve, resume, ledger } = await twoApproved({ inChildren });
    const goOn = await stall(1);
    await approve(0);
    const started = [];
    void resume(0, { handler: ({ amount }) => (started.push(amount), never()) }, onlyFirst);
    await until(() => started.length > 0);
    await goOn();
    expect([started, ledger]).toEqual([[250], []]);
  });
});

describe('a claim', () => {
  it('is not made if another process has asked for approval of the call meanwhile', async () => {
    const { deploy, ledger } = desk();
    const clock = manualClock();
    const [reached, release] = [gate(), gate()];
    const policy = async () => (reached.open(), await release.opened, 'allow');
    const model = scriptedModel([{ toolCalls: [refundOf(250)] }, NOTED]);
    const frozen = { now: clock.now, setTimer: () => () => {} };
    const lax = deploy({ approval: 'never' }, { model, policy, clock: frozen });
    const running = lax.run({ input: 'Go.', principal: clerk, sessionId: 'one' });
    await reached.opened;
    await clock.advance('2m');
    await deploy({}, { model, clock }).resume('one');
    release.open();
    expect([(await running).status, ledger]).toEqual(['waiting', []]);
  });

  it('is not run again after a crash because its tool has been made idempotent since', async () => {
    const { deploy, store, ledger } = desk();
    const clock = manualClock();
    const dying = diesAt(store, 'call.finished');
    const call = { ...refundOf(5), key: 'once' };
    void deploy({}, { store: dying.store }).call(call);
    await dying.died;
    await clock.advance(Date.now() - clock.now() + 600_000);
    const { status } = await deploy({ idempotent: true }, { clock }).call(call);
    expect([status, ledger]).toEqual(['unknown', [5]]);
  });

  /** Fails around the handler, after the checks have passed in it. */
  const failsSecondTime = (error) => {
    let uses = 0;
    return (_, next) => (++uses === 2 ? Promise.reject(error) : next());
  };

  it('that no one approved ends with the failure that kept its handler from starting', async () => {
    const { deploy, ledger } = desk();
    const { status } = await deploy({}, { context: failsSecondTime(new Error('Down.')) }).call(refundOf(5));
    expect([status, ledger]).toEqual(['error', []]);
  });

  it('that was approved ends for good when its handler is refused', async () => {
    const { approve, resume, ledger } = await twoApproved();
    await approve(0);
    await resume(0, {}, { context: failsSecondTime(new ToolError('The account is frozen.')) });
    expect([(await resume(0)).calls[0].content, ledger]).toEqual([expect.stringContaining('frozen'), []]);
  });
});
