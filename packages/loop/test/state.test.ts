import { expect, it } from '@jest/globals';
import { Delegation, defineTool } from '@countersign/core';
import { scriptedModel } from '@countersign/loop/testing';
import { fold } from '../src/state/fold.js';
import { emptyState } from '../src/state/session.js';
import { clerk, desk, manager, refundOf } from './desk.js';

function throughJson(state) {
  const copy = JSON.parse(JSON.stringify({ ...state, calls: [...state.calls] }));
  return { ...copy, calls: new Map(copy.calls) };
}

it("folds to the same state from a JSON copy taken at any point of a session's log", async () => {
  const { deploy, store } = desk();
  const handler = (_, ctx) => ((ctx.state.seen = true), new Delegation('billing', 'Count.'));
  const tools = [defineTool({ name: 'hand_over', inputSchema: {}, handler })];
  const calls = [refundOf(250), refundOf(300), refundOf(5), { name: 'hand_over' }];
  const model = scriptedModel([{ toolCalls: calls }, ...Array(3).fill({ text: 'Noted.' })]);
  const runtime = deploy({}, { model, tools, agents: { billing: {} } });
  const { sessionId, approvals } = await runtime.run({ input: 'Go.', principal: clerk });
  await runtime.run({ input: 'Any news?', principal: clerk, sessionId });
  await runtime.approvals.approve(approvals[0].id, { by: manager, edit: { amount: 180 } });
  await runtime.approvals.reject(approvals[1].id, { by: manager });
  await deploy(
    {},
    { model: scriptedModel([{ text: 'Noted.' }]), authorize: () => Promise.reject(new Error('Down.')) },
  ).resume(sessionId);
  expect((await runtime.resume(sessionId)).status).toBe('done');

  const events = await store.read(sessionId, 0);
  const folded = (state, more) => throughJson(more.reduce((next, event) => (fold(next, event), next), state));
  const whole = folded(emptyState(sessionId), events);
  for (let cut = 0; cut <= events.length; cut++) {
    expect(folded(folded(emptyState(sessionId), events.slice(0, cut)), events.slice(cut))).toEqual(whole);
  }
});
