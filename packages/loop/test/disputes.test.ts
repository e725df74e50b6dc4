import { describe, expect, it } from '@jest/globals';
import { Delegation, defineTool, ToolError } from '@countersign/core';
import { memoryStore } from '@countersign/loop';
import { manualClock, scriptedModel } from '@countersign/loop/testing';
import { after, clerk, desk, gate, holds, manager, never, refundOf, through, until } from './desk.js';

const handOver = defineTool({
  name: 'hand_over',
  inputSchema: {},
  handler: () => new Delegation('billing', 'Refund.'),
});

/** An approved refund that outlives its deadline, which an operator then settles. The user is told so. */
async function settled(happened, first, replies) {
  const { deploy, pay, ...site } = desk();
  const [clock, late] = [manualClock(), gate()];
  const model = scriptedModel([...first, ...replies]);
  const handler = async (input) => (input.amount === 250 && (await late.opened), pay(input));
  const runtime = deploy({ handler }, { model, clock, tools: [handOver], agents: { billing: { tools: ['refund'] } } });
  const { sessionId, approvals } = await runtime.run({ input: 'Go.', principal: clerk });
  const [{ id, callId }] = approvals;
  await runtime.approvals.approve(id, { by: manager });
  await after(clock, '1m', runtime.resume(sessionId));
  await runtime.settle(callId, { by: manager, happened });
  expect((await runtime.resume(sessionId)).status).toBe('done');
  async function arrive(result) {
    late.open(result);
    await until(async () => (await runtime.audit.get(callId)).history.some(({ type }) => type === 'finished'));
  }
  return { ...site, runtime, model, sessionId, callId, arrive };
}

const DIRECT = [{ toolCalls: [refundOf(250)] }, { text: 'It is settled.' }];
const DELEGATED = [{ toolCalls: [{ name: 'hand_over' }] }, ...DIRECT, { text: 'Billing says so.' }];

describe.each([
  ['a call', DIRECT, []],
  ["a child's call", DELEGATED, [{ text: 'It was paid.' }]],
])('%s that succeeds after it was settled as not having happened', (_, first, childReplies) => {
  it('goes back to the operators, is told to the model, and parks the session until it is settled again', async () => {
    const replies = [{ toolCalls: [refundOf(99)] }, { text: 'It needs checking.' }, ...childReplies, { text: 'Paid.' }];
    const { runtime, model, sessionId, callId, arrive, ledger, errors } = await settled(false, first, replies);
    await arrive();
    expect((await runtime.audit.list({ status: 'unknown' })).items.map((one) => one.callId)).toContain(callId);
    expect(errors).toMatchObject([{ message: expect.stringContaining('succeeded after an operator') }]);

    expect(await runtime.resume(sessionId)).toMatchObject({ status: 'unknown', text: 'It needs checking.' });
    expect(model.requests[first.length].messages.at(-1).text).toContain('has since reported that it did');
    expect(ledger).toEqual([250]);

    expect((await runtime.settle(callId, { by: manager, happened: true })).value).toEqual({ paid: 250 });
    expect(await runtime.resume(sessionId)).toMatchObject({ status: 'done', text: 'Paid.' });
  });
});

it.each([
  ['a success, after "it happened"', true, () => undefined, 'ok'],
  ['a refusal, after "it did not"', false, () => Promise.reject(new ToolError('Declined.')), 'error'],
])('only keeps in the history a late result that agrees with the operator: %s', async (_, happened, late, status) => {
  const { runtime, callId, arrive, errors } = await settled(happened, DIRECT, []);
  await arrive(late());
  expect([(await runtime.audit.get(callId)).status, errors]).toEqual([status, []]);
});

describe("a child's dispute parks its parent", () => {
  const down = () => Promise.reject(new Error('Down.'));

  /** `around` makes each append. It gets `arrive`, which lets the late handler succeed and waits until that is logged. */
  async function disputed(around) {
    const [inner, clock, late] = [memoryStore(), manualClock(), gate()];
    let isSettled = false;
    const logged = gate();
    const append = async (...args) => {
      const commit = () => inner.append(...args).finally(() => holds(args[2], 'call.disputed') && logged.open());
      const isParents = args[0] === 'chat';
      return isSettled ? around({ events: args[2], isParents, commit, arrive }) : commit();
    };
    const arrive = () => (late.open(), logged.opened);
    const { deploy, pay, ledger } = desk(through(inner, { append }));
    const child = scriptedModel([DIRECT[0], ...Array(2).fill({ text: 'It did not happen.' })]);
    const parent = scriptedModel([
      DELEGATED[0],
      ...Array(6).fill(({ messages }) =>
        messages.at(-1).text === 'Pay.' ? { toolCalls: [refundOf(99)] } : { text: 'Noted.' },
      ),
    ]);
    const handler = async (input) => (input.amount === 250 && (await late.opened), pay(input));
    const options = {
      model: parent,
      clock,
      tools: [handOver],
      agents: { billing: { tools: ['refund'], model: child } },
    };
    const runtime = deploy({ handler }, options);
    const say = (input) => runtime.run({ input, principal: clerk, sessionId: 'chat' });
    const [{ id, callId }] = (await say('Go.')).approvals;
    await runtime.approvals.approve(id, { by: manager });
    await after(clock, '1m', runtime.resume('chat'));
    await runtime.settle(callId, { by: manager, happened: false });
    isSettled = true;
    await runtime.resume('chat');
    late.open();
    await clock.advance('2s');
    const other = deploy({ handler }, options);
    for (const due of await inner.listDue(clock.now(), 10)) await other.resume(due);
    await other.run({ input: 'Pay.', principal: clerk, sessionId: 'chat' });
    const paidWhileParked = [...ledger];
    await other.settle(callId, { by: manager, happened: true });
    return [paidWhileParked, (await other.resume('chat')).status];
  }

  const once = (isIt, instead) => {
    let isUsed = false;
    return (append) => (isUsed || !isIt(append) ? append.commit() : ((isUsed = true), instead(append)));
  };
  const arrivesFirst = async ({ arrive, commit }) => (await arrive(), commit());

  it.each([
    ['the store refuses it once', once(({ events }) => holds(events, 'call.disputed'), down)],
    [
      'its process dies before the parent is told',
      once(({ events, isParents }) => isParents && holds(events, 'call.disputed'), never),
    ],
    [
      "it overtakes the child's answer",
      once(({ events, isParents }) => isParents && holds(events, 'call.finished'), arrivesFirst),
    ],
  ])('although %s', async (_, around) => {
    expect(await disputed(around)).toEqual([[250], 'done']);
  });
});
