import { describe, expect, it } from '@jest/globals';
import { Delegation, defineTool, ToolError } from '@countersign/core';
import { manualClock, scriptedModel } from '@countersign/loop/testing';
import { after, clerk, desk, gate, manager, refundOf, until } from './desk.js';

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
