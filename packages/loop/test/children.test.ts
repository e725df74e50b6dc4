// What a child session shares with its parent. test/guarantees runs the other promises through children too.
import { describe, expect, it } from '@jest/globals';
import { Delegation, defineTool, UnknownOutcomeError } from '@countersign/core';
import { manualClock, scriptedModel } from '@countersign/loop/testing';
import { z } from 'zod';
import { clerk, desk, diesAt, gate, manager, refundOf, resultsIn, until } from './desk.js';

const handOver = (tool = {}) =>
  defineTool({ name: 'hand_over', inputSchema: {}, handler: () => new Delegation('billing', 'Refund.'), ...tool });
const delegating = (count = 1) => ({ toolCalls: Array(count).fill({ name: 'hand_over' }) });
const refunding = (amount) => ({ toolCalls: [refundOf(amount)] });
const NOTED = { text: 'Noted.' };

function office(replies, childReplies, { tool = {}, delegate = {}, ...options } = {}) {
  const { deploy, ...site } = desk();
  const [model, child] = [scriptedModel(replies), scriptedModel(childReplies)];
  const start = () =>
    deploy(tool, { model, tools: [handOver(delegate)], agents: { billing: { model: child } }, ...options });
  const runtime = start();
  const say = (more = {}) => runtime.run({ input: 'Go.', principal: clerk, sessionId: 'chat', ...more });
  const approve = ({ id }) => runtime.approvals.approve(id, { by: manager });
  return { ...site, start, runtime, say, approve, model, child };
}

describe("a child's principal", () => {
  it('is the user as they last wrote, for a waiting call, a later one and the tools that it is offered', async () => {
    const authorize = ({ name }, { principal }) => name !== 'refund' || principal.roles.includes('clerk');
    const site = office([delegating(), NOTED, NOTED], [refunding(250), refunding(5), NOTED], { authorize });
    const { approvals } = await site.say();
    await site.say({ principal: { ...clerk, roles: [] } });
    await site.approve(approvals[0]);
    await site.runtime.resume(approvals[0].sessionId);
    const last = site.child.requests.at(-1);
    expect(resultsIn(last)).toEqual(Array(2).fill(expect.stringContaining('not allowed')));
    expect([last.tools.map(({ name }) => name), site.ledger]).toEqual([['hand_over'], []]);
  });
});

describe("a child's approved call of unknown outcome", () => {
  const lost = (ledger) => (input) => {
    if (ledger.push(input.amount) === 1) throw new UnknownOutcomeError('The bank hung up.');
  };

  it("holds its parent's and its sibling's approved calls until the id that the run reports is settled", async () => {
    const paid = [];
    const first = { toolCalls: [...delegating(2).toolCalls, refundOf(400)] };
    const site = office([first, NOTED], [refunding(250), refunding(300), NOTED, NOTED], {
      tool: { handler: lost(paid) },
    });
    for (const request of (await site.say()).approvals) await site.approve(request);
    const parked = await site.runtime.resume('chat');
    expect([parked.status, parked.calls.map(({ status }) => status), paid]).toEqual([
      'unknown',
      ['unknown', 'waiting', 'waiting'],
      [250],
    ]);
    const finding = { by: manager, happened: true };
    await expect(site.runtime.settle(parked.calls[1].callId, finding)).rejects.toMatchObject({ code: 'not_unknown' });
    await site.runtime.settle(parked.calls[0].callId, finding);
    expect([(await site.runtime.resume('chat')).status, paid]).toEqual(['done', [250, 300, 400]]);
  });

  it('parks from two levels down', async () => {
    const paid = [];
    const site = office([delegating(), refunding(5), NOTED], [delegating(), refunding(250)], {
      tool: { handler: lost(paid) },
    });
    await site.approve((await site.say()).approvals[0]);
    const { calls } = await site.runtime.resume('chat');
    expect([(await site.say()).calls.at(-1).status, paid]).toEqual(['denied', [250]]);
    expect((await site.runtime.settle(calls[0].callId, { by: manager, happened: true })).name).toBe('refund');
  });
});

describe('the calls of one tree', () => {
  it('run one at a time, whichever processes resume its sessions', async () => {
    const [started, slow] = [[], gate()];
    const handler = ({ amount }) => (started.push(amount), slow.opened);
    const site = office([delegating(2), NOTED], [refunding(250), refunding(300), NOTED, NOTED], { tool: { handler } });
    const { approvals } = await site.say();
    await site.approve(approvals[0]);
    const first = site.start().resume(approvals[0].sessionId);
    await until(() => started.length > 0);
    await site.approve(approvals[1]);
    expect([(await site.start().resume(approvals[1].sessionId)).status, started]).toEqual(['running', [250]]);
    slow.open();
    expect([(await first).status, started]).toEqual(['done', [250, 300]]);
  });
});

describe("a child's answer", () => {
  const outputSchema = z.object({ paid: z.number() });

  it.each([
    ['{"paid": 5}', { status: 'ok', value: { paid: 5 } }],
    ['```json\n{"paid": 5, "note": "extra"}\n```', { status: 'ok', content: '{"paid":5}' }],
    ['{"paid": "five"}', { error: { code: 'invalid_output', issues: [{ path: 'paid' }] } }],
    ['I paid five.', { error: { code: 'invalid_output' }, content: expect.stringContaining('did run') }],
  ])("%j is checked against its tool's output schema", async (text, result) => {
    const { say } = office([delegating(), NOTED], [{ text }], { delegate: { outputSchema } });
    expect((await say()).calls).toMatchObject([result]);
  });

  it('stays text where the schema wants text', async () => {
    const { say } = office([delegating(), NOTED], [{ text: '42' }], { delegate: { outputSchema: String } });
    expect((await say()).calls[0].value).toBe('42');
  });

  it('keeps what the delegating handler put in ctx.state, across a pause', async () => {
    const handler = (_, ctx) => ((ctx.state.ticket = 7), new Delegation('billing', 'Refund.'));
    const site = office([delegating(), NOTED], [refunding(250), NOTED], { delegate: { handler } });
    await site.approve((await site.say()).approvals[0]);
    expect(await site.start().resume('chat')).toMatchObject({ status: 'done', session: { state: { ticket: 7 } } });
  });
});

describe('a task', () => {
  it.each([
    ['for an agent that does not exist', new Delegation('nobody', 'Refund.'), 'no agent "nobody"'],
    ['over messageBytes', new Delegation('billing', 'x'.repeat(101)), 'over 100 bytes'],
  ])('%s opens no child', async (_, delegation, why) => {
    const site = office([delegating(), NOTED], [], {
      delegate: { handler: () => delegation },
      limits: { messageBytes: 100 },
    });
    expect([(await site.say()).calls[0].content, site.child.requests]).toEqual([expect.stringContaining(why), []]);
  });
});

describe('maxSteps', () => {
  const endless = (first) => {
    let count = 0;
    return Array(200).fill(({ messages }) => refunding(messages.length === 1 ? first + count++ : 1));
  };

  it.each(['in turn', 'at once'])('is one budget for ten children that wait, and are resumed %s', async (how) => {
    const site = office([delegating(10), NOTED], endless(200));
    const { approvals } = await site.say({ maxSteps: 10 });
    for (const request of approvals) await site.approve(request);
    if (how === 'at once') await Promise.all(approvals.map(({ sessionId }) => site.start().resume(sessionId)));
    const { text } = await site.runtime.resume('chat');
    expect([text, site.model.requests.length + site.child.requests.length]).toEqual(['Noted.', 10]);
  });

  it("bounds a single call's children by limits.maxSteps", async () => {
    const { runtime, child } = office([], endless(1), { limits: { maxSteps: 4 } });
    const { content } = await runtime.call({ name: 'hand_over' });
    expect([content, child.requests.length]).toEqual([expect.stringContaining('max_steps'), 4]);
  });

  it("is whole again for the user's next message, whatever a waiting child has used", async () => {
    const replies = [delegating(), ...Array(9).fill(refunding(2))];
    const { say, model } = office(replies, [refunding(1), refunding(1), refunding(250)]);
    await say();
    expect([(await say({ maxSteps: 4 })).reason, model.requests.length]).toEqual(['max_steps', 5]);
  });
});

describe('a delegation', () => {
  it('whose process died before the parent had recorded it goes on, and opens no second child', async () => {
    const { deploy, store, ledger } = desk();
    const clock = manualClock();
    const child = scriptedModel([refunding(5), NOTED]);
    const options = { tools: [handOver()], agents: { billing: { model: child } } };
    const dying = diesAt(store, 'call.delegated');
    const call = { name: 'hand_over', arguments: {}, principal: clerk, key: 'once' };
    void deploy({}, { ...options, store: dying.store }).call(call);
    await dying.died;
    await clock.advance(Date.now() - clock.now() + 600_000);
    const runtime = deploy({}, { ...options, clock });
    for (const due of await store.listDue(clock.now(), 10)) await runtime.resume(due);
    expect([(await runtime.call(call)).content, ledger]).toEqual(['Noted.', [5]]);
  });

  it('is refused when no step would be left for the child', async () => {
    const { say, child } = office([delegating(), NOTED], [NOTED]);
    const { calls } = await say({ maxSteps: 2 });
    expect([calls[0].content, child.requests]).toEqual([expect.stringContaining('too few steps'), []]);
  });

  it('tells the parent which calls a child had made before it ran out of steps', async () => {
    const { say, ledger } = office([delegating(), NOTED], [refunding(5), refunding(6)]);
    const { calls } = await say({ maxSteps: 3 });
    expect([calls[0].content, ledger]).toEqual([expect.stringContaining('already made these calls: refund (ok)'), [5]]);
  });

  it('lets what was rejected in the child be asked again once the user has written', async () => {
    const clock = manualClock();
    const { say, runtime } = office([delegating(), refunding(250)], [refunding(250), NOTED], { clock });
    await runtime.approvals.reject((await say()).approvals[0].id, { by: manager });
    await clock.advance('1s');
    expect((await say()).calls.at(-1).status).toBe('waiting');
  });

  it('does not let the parent ask again for what was just rejected in the child', async () => {
    const { say, runtime } = office([delegating(), refunding(250), NOTED], [refunding(250), NOTED]);
    await runtime.approvals.reject((await say()).approvals[0].id, { by: manager });
    const { status, calls } = await runtime.resume('chat');
    expect([status, calls.at(-1).reason]).toEqual(['done', 'rejected']);
  });
});
