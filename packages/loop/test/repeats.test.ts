import { describe, expect, it } from '@jest/globals';
import { Delegation, defineTool } from '@countersign/core';
import { scriptedModel } from '@countersign/loop/testing';
import { z } from 'zod';
import { clerk, desk, manager, refundOf } from './desk.js';

const handOver = defineTool({
  name: 'hand_over',
  inputSchema: {},
  handler: () => new Delegation('billing', 'Refund.'),
});
const DELEGATES = { toolCalls: [{ name: 'hand_over' }] };
const REFUNDS = { toolCalls: [refundOf(250)] };
const NOTED = { text: 'Noted.' };

function chat(replies, tool = {}, more = [], given = {}) {
  const { deploy, ledger } = desk();
  const options = { model: scriptedModel(replies), tools: [handOver, ...more], agents: { billing: {} }, ...given };
  const runtime = deploy(tool, options);
  const say = () => runtime.run({ input: 'Go.', principal: clerk, sessionId: 'chat' });
  const requests = async () => (await runtime.approvals.list()).items;
  return { runtime, say, requests, ledger };
}

describe('a call that waits from an earlier turn', () => {
  it.each([
    ['as it was', refundOf(250)],
    ['in another spelling', { name: 'refund', arguments: '{ "amount": "250", "order": "A-1" }' }],
  ])('is not requested again when the model repeats it %s', async (_, again) => {
    const { runtime, say, requests, ledger } = chat([REFUNDS, { toolCalls: [again] }, NOTED, NOTED]);
    const [{ id }] = (await say()).approvals;
    expect((await say()).calls.at(-1)).toMatchObject({ status: 'denied', content: expect.stringContaining(id) });
    await runtime.approvals.approve(id, { by: manager });
    await runtime.resume('chat');
    expect([(await requests()).length, ledger]).toEqual([1, [250]]);
  });

  it.each([
    ['a default that is computed', z.number().default(Math.random), {}],
    ['a default that is now spelt out', z.number().default(7), { ref: 7 }],
  ])('is recognised despite %s', async (_, ref, more) => {
    const inputSchema = z.object({ order: z.string(), amount: z.number(), ref });
    const again = { name: 'refund', arguments: { ...refundOf(250).arguments, ...more } };
    const { say, requests } = chat([REFUNDS, { toolCalls: [again] }, NOTED], { inputSchema });
    await say().then(say);
    expect(await requests()).toHaveLength(1);
  });

  it.each([
    ['a child repeats its parent', [REFUNDS, DELEGATES, REFUNDS, NOTED, NOTED]],
    ['a parent repeats its child', [DELEGATES, REFUNDS, REFUNDS, NOTED]],
    ['a child repeats an earlier child', [DELEGATES, REFUNDS, DELEGATES, REFUNDS, NOTED, NOTED]],
  ])('is not requested again when %s', async (_, replies) => {
    const { say, requests } = chat(replies);
    expect([(await say().then(say)).text, (await requests()).length]).toEqual(['Noted.', 1]);
  });

  it('is recognised as its approver edited it', async () => {
    let checks = 0;
    // The second check is that of the approved call, which must stay open.
    const policy = () => (++checks === 2 ? Promise.reject(new Error('Down.')) : 'allow');
    const { runtime, say, requests } = chat([REFUNDS, { toolCalls: [refundOf(180)] }, NOTED], {}, [], { policy });
    const [{ id }] = (await say()).approvals;
    await runtime.approvals.approve(id, { by: manager, edit: { amount: 180 } });
    await say();
    expect(await requests()).toHaveLength(1);
  });

  it('does not hold back other arguments, or another tool', async () => {
    const charge = defineTool({
      name: 'charge',
      inputSchema: { order: String, amount: Number },
      approval: 'always',
      handler() {},
    });
    const others = [refundOf(250, 'A-2'), { ...refundOf(250), name: 'charge' }];
    const { say, requests } = chat([REFUNDS, { toolCalls: others }], {}, [charge]);
    await say().then(say);
    expect(await requests()).toHaveLength(3);
  });
});

describe('equal calls of one reply', () => {
  it.each([
    ['its own', [{ toolCalls: [refundOf(250), refundOf(250)] }]],
    ["its children's", [{ toolCalls: [{ name: 'hand_over' }, { name: 'hand_over' }] }, REFUNDS, REFUNDS]],
  ])('are each requested: %s', async (_, replies) => {
    expect((await chat(replies).say()).approvals).toHaveLength(2);
  });
});

describe('a call that was rejected', () => {
  it.each([
    ['by the same model', [REFUNDS, REFUNDS, REFUNDS, NOTED]],
    ['by a child', [REFUNDS, DELEGATES, REFUNDS, NOTED, NOTED]],
    ['by the parent of the child that made it', [DELEGATES, REFUNDS, NOTED, REFUNDS, NOTED]],
  ])('is not put again in that run %s, and may be once the user has written', async (_, replies) => {
    const { runtime, say, requests } = chat([...replies, REFUNDS]);
    await runtime.approvals.reject((await say()).approvals[0].id, { by: manager });
    expect([(await runtime.resume('chat')).status, (await requests()).length]).toEqual(['done', 1]);
    expect((await say()).approvals).toHaveLength(1);
  });
});
