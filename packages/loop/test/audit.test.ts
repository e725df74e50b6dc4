import { describe, expect, it } from '@jest/globals';
import { defineTool } from '@countersign/core';
import { Approval, Param, Tool } from '@countersign/decorators';
import { createRuntime } from '@countersign/loop';
import { manualClock } from '@countersign/loop/testing';
import { clerk, desk, manager, refundOf, sleep } from './desk.js';

describe('the audit trail', () => {
  it('filters by tenant, tool, status and date, and pages in either order', async () => {
    const runtime = desk().deploy(
      {},
      { tools: [defineTool({ name: 'clock', inputSchema: {}, handler: () => 'noon' })] },
    );
    const calls = [
      { ...refundOf(5), principal: clerk },
      { ...refundOf(250), principal: clerk },
      { name: 'clock' },
      { ...refundOf('x'), principal: { ...clerk, tenant: 'south' } },
    ];
    const ids = [];
    for (const call of calls) ids.push((await sleep(3).then(() => runtime.call(call))).callId);
    const found = async (filters) => (await runtime.audit.list(filters)).items.map(({ callId }) => ids.indexOf(callId));
    const { at } = await runtime.audit.get(ids[2]);
    const filters = [
      { tenant: 'north' },
      { tenant: null },
      { tool: 'refund' },
      { status: ['waiting', 'error'] },
      { from: at },
      { to: new Date(at) },
    ];
    expect(await Promise.all(filters.map(found))).toEqual([[0, 1], [2], [0, 1, 3], [1, 3], [2, 3], [0, 1]]);
    const { cursor } = await runtime.audit.list({ order: 'newest', limit: 3 });
    expect(await found({ order: 'newest', cursor })).toEqual([0]);
  });

  it.each(['yesterday', '2027-03-01T09:00:00', '01/03/2027'])('refuses the time %p', async (from) => {
    await expect(desk().deploy().audit.list({ from })).rejects.toMatchObject({ code: 'invalid_request' });
  });

  it("refuses to export a session of a later version, which an approver's list leaves out", async () => {
    const { deploy, store, errors } = desk();
    const [later, readable] = [await deploy().call(refundOf(250)), await deploy().call(refundOf(250))];
    const index = { at: Date.now(), dueAt: null, finished: false, keyed: false, calls: [] };
    await store.append(
      later.sessionId,
      (await store.read(later.sessionId, 0)).length,
      [{ v: 2, type: 'novel', at: 0 }],
      index,
    );
    await expect(deploy().audit.list()).rejects.toMatchObject({ code: 'newer_format' });
    expect([(await deploy().approvals.list()).items, errors]).toMatchObject([
      [{ id: readable.approvalId }],
      [{ code: 'newer_format' }],
    ]);
  });

  it('prunes finished sessions by age, and never one that waits', async () => {
    const clock = manualClock();
    const runtime = desk().deploy({}, { clock });
    await runtime.call(refundOf(5));
    await runtime.call(refundOf(250));
    expect(await runtime.audit.prune({ olderThan: '1h' })).toBe(0);
    await clock.advance('2h');
    expect(await runtime.audit.prune({ olderThan: '1h' })).toBe(1);
    expect((await runtime.audit.list()).items).toMatchObject([{ status: 'waiting' }]);
  });
});

describe('sensitive fields', () => {
  const [CARD, OTHER_CARD] = ['4111111111111111', '5500000000000004'];
  const approval = { approvers: ['manager'], editable: ['cards'], summary: ({ cards }) => `Charge ${cards[0].number}` };
  const charge = ({ cards }, ctx) => (ctx.progress(`Charging ${cards[0].number}`), { charged: cards[0].number });

  class Card {
    @Param({ sensitive: true }) number!: string;
    @Param() holder!: string;
  }
  @Tool()
  @Approval(approval)
  class Charge {
    @Param({ type: () => [Card] }) cards!: Card[];
    execute(ctx) {
      return charge(this, ctx);
    }
  }
  const inputSchema = { cards: [{ number: String, holder: String }] };
  const defined = defineTool({ name: 'charge', inputSchema, sensitive: ['cards.number'], approval, handler: charge });

  it.each([
    ['@Param', Charge],
    ['defineTool', defined],
  ])('marked by %s reach the approver and the handler, and no event or record', async (_, tool) => {
    const events = [];
    const runtime = createRuntime({ tools: [tool], onEvent: (event) => events.push(event) });
    await runtime.call({ name: 'charge', arguments: { card: CARD }, principal: clerk });
    const { sessionId, approvalId } = await runtime.call({
      name: 'charge',
      arguments: { cards: [{ number: CARD, holder: 'Ada' }] },
      principal: clerk,
    });
    const edit = { cards: [{ number: OTHER_CARD, holder: 'Ada' }] };
    const request = await runtime.approvals.approve(approvalId, { by: manager, edit, comment: `Not ${CARD}` });
    const { calls } = await runtime.resume(sessionId);
    expect([request.input.cards[0].number, calls[0].value]).toEqual([CARD, { charged: OTHER_CARD }]);

    const { items } = await runtime.audit.list();
    expect(items.find((item) => item.approvalId).input).toEqual({ cards: [{ number: '[hidden]', holder: 'Ada' }] });
    expect(events.map(({ type }) => type)).toContain('call.progress');
    expect(JSON.stringify([events, items])).not.toMatch(new RegExp(`${CARD}|${OTHER_CARD}`));
  });
});
