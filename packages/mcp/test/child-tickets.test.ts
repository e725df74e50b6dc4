import { Delegation, defineTool } from '@countersign/core';
import { scriptedModel } from '@countersign/loop/testing';
import { describe, expect, it } from '@jest/globals';
import { gate, sleep } from '../../loop/test/desk.js';
import { boss, connect, httpAs, listen, redeem, REVISIONS, shop, textOf, ticketOf, YES } from './serve.js';
import { shopOptions } from './shop.mjs';

const paying = (name, amount) => ({ toolCalls: [{ name, arguments: { amount } }] });
const DONE = { text: 'It is paid.' };

describe.each(REVISIONS)("a child's approval at %s", (revision) => {
  async function site(replies, { approval, readOnly, answer, ...options } = {}) {
    const effects = [];
    const { tools } = shopOptions(defineTool, (effect) => void effects.push(effect));
    const handler = () => new Delegation('billing', 'Pay.');
    const child = scriptedModel(replies);
    const { runtime } = shop({
      tools: [...tools, defineTool({ name: 'hand_over', inputSchema: {}, approval, readOnly, handler })],
      agents: { front: { tools: ['hand_over'] }, billing: { tools: ['refund', 'buy'], model: child } },
      ...options,
    });
    const url = await listen(runtime, { agent: 'front' });
    const client = await connect(httpAs(url, 'clerk'), revision, answer);
    const send = () => client.callTool({ name: 'hand_over', arguments: {} });
    const approve = (ticket) => runtime.approvals.approve(ticket, { by: boss });
    return { runtime, url, client, send, approve, effects, child };
  }

  it.each([
    ['needs no approval', {}],
    ['might have needed one', { approval: () => false }],
    ['is read-only', { readOnly: true }],
  ])('has one ticket, which repeats lead to, when the delegating tool %s', async (_, tool) => {
    const { client, send, approve, effects, child } = await site([paying('refund', 250), DONE, DONE], tool);
    const ticket = ticketOf(await send());
    expect([ticketOf(await send()), ticketOf(await redeem(client, ticket))]).toEqual([ticket, ticket]);
    await approve(ticket);
    expect([textOf(await redeem(client, ticket)), effects]).toEqual(['It is paid.', ['refund 250']]);
    expect([textOf(await redeem(client, ticket)), child.requests.length]).toEqual(['It is paid.', 2]);
    await send();
    expect(child.requests).toHaveLength(3);
  });

  it('tells a client that repeats a call, while its child thinks, how to get the answer', async () => {
    const [asked, thought] = [gate(), gate()];
    const generate = async () => (
      asked.open(),
      await thought.opened,
      { parts: [{ type: 'text', text: 'Done.' }], finishReason: 'stop' }
    );
    const agents = { front: { tools: ['hand_over'] }, billing: { tools: ['refund'], model: { generate } } };
    const { send } = await site([], { agents });
    const first = send();
    await asked.opened;
    expect(textOf(await send())).toContain('Send the same call again later');
    thought.open();
    expect(textOf(await first)).toBe('Done.');
  });

  it('leads from an old ticket to what the child waits for now', async () => {
    const { client, send, approve, effects } = await site([paying('refund', 250), paying('refund', 300), DONE]);
    const first = ticketOf(await send());
    await approve(first);
    await approve(ticketOf(await redeem(client, first)));
    expect([textOf(await send()), effects]).toEqual(['It is paid.', ['refund 250', 'refund 300']]);
  });

  it('is still led to after everything finished has been pruned', async () => {
    const { runtime, send, child } = await site([paying('refund', 250)]);
    const ticket = ticketOf(await send());
    await sleep(5);
    await runtime.audit.prune({ olderThan: 1 });
    expect([ticketOf(await send()), child.requests.length]).toEqual([ticket, 1]);
  });

  it("keeps its ticket when its holder's access cannot be checked", async () => {
    let isDown = false;
    const authorize = () => !isDown || Promise.reject(new Error('Down.'));
    const { client, send, approve, effects } = await site([paying('refund', 250), DONE], { authorize, onError() {} });
    const ticket = ticketOf(await send());
    await approve(ticket);
    isDown = true;
    expect(ticketOf(await redeem(client, ticket))).toBe(ticket);
    isDown = false;
    expect([textOf(await redeem(client, ticket)), effects]).toEqual(['It is paid.', ['refund 250']]);
  });

  it("is not another user's to redeem", async () => {
    const { url, send, approve, effects } = await site([paying('refund', 250)]);
    const ticket = ticketOf(await send());
    await approve(ticket);
    const other = await connect(httpAs(url, 'colleague'), revision);
    expect([textOf(await redeem(other, ticket)), effects]).toEqual(['There is no such ticket.', []]);
  });

  it('is put to the user where it is a confirmation', async () => {
    const { send, effects } = await site([paying('buy', 5), DONE], { answer: () => YES });
    expect([textOf(await send()), effects]).toEqual(['It is paid.', ['buy 5']]);
  });
});
