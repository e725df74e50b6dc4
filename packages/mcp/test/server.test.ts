import { describe, expect, it } from '@jest/globals';
import type { ElicitResult } from '@modelcontextprotocol/client';
import { boss, connect, redeem, REVISIONS, SITES, textOf, ticketOf, until, YES } from './serve.js';

const WAYS = (['http', 'stdio'] as const).flatMap((transport) =>
  REVISIONS.map((revision) => [transport, revision] as const),
);

describe.each(WAYS)('the official client, over %s at %s,', (transport, revision) => {
  it('lists and calls its own tools, follows progress and cancels', async () => {
    const site = await SITES[transport]();
    const client = await connect(site.transport('clerk'), revision);
    expect(client.getNegotiatedProtocolVersion()).toBe(revision);

    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name).join()).toBe('stock,sizes,buy,refund,count,hang,countersign_status');
    expect(tools[0]).toMatchObject({ description: 'Counts.', annotations: { readOnlyHint: true } });
    expect(tools[2]).toMatchObject({ outputSchema: { required: ['paid'] }, annotations: { destructiveHint: true } });

    // The runtime repairs this, which it could not if the SDK had validated first.
    expect((await client.callTool({ name: 'stock', arguments: { count: '3' } })).structuredContent).toEqual({
      count: 3,
    });
    const invalid = await client.callTool({ name: 'stock', arguments: { count: 'many' } });
    expect([invalid.isError, textOf(invalid)]).toEqual([true, expect.stringContaining('count')]);
    const { structuredContent } = await client.callTool({ name: 'sizes' });
    expect(structuredContent).toEqual(revision === '2025-11-25' ? { result: [1, 2] } : [1, 2]);

    for (const name of ['payroll', 'nothing']) {
      await expect(client.callTool({ name })).rejects.toMatchObject({
        code: -32602,
        message: expect.stringContaining(`Unknown tool: "${name}"`),
      });
    }

    const stop = new AbortController();
    const seen: unknown[] = [];
    const onprogress = (update: unknown) => (seen.push(update), stop.abort());
    await expect(client.callTool({ name: 'hang' }, { signal: stop.signal, onprogress })).rejects.toThrow();
    await until(() => site.effects().length > 0);
    expect([seen, site.effects()]).toEqual([[{ progress: 1, message: 'started' }], ['aborted']]);
  });

  it('confirms by elicitation, and runs only on a yes', async () => {
    const site = await SITES[transport]();
    const answers: ElicitResult[] = [
      YES,
      YES,
      { action: 'decline' },
      { action: 'accept', content: { approve: false } },
      { action: 'cancel' },
      YES,
    ];
    const asked: string[] = [];
    const client = await connect(site.transport('clerk'), revision, (message) => answers[asked.push(message) - 1]!);
    const buy = (amount: number) => client.callTool({ name: 'buy', arguments: { amount } });

    expect((await buy(5)).structuredContent).toEqual({ paid: 5 });
    expect(asked).toEqual([expect.stringContaining('{"amount":5}')]);
    await buy(5);
    expect(textOf(await buy(6))).toContain('rejected');
    expect(textOf(await buy(7))).toContain('rejected');
    const ticket = ticketOf(await buy(8));
    expect(site.effects()).toEqual(['buy 5', 'buy 5']);
    expect((await redeem(client, ticket)).structuredContent).toEqual({ paid: 8 });
    expect([asked.length, site.effects()]).toEqual([6, ['buy 5', 'buy 5', 'buy 8']]);
  });

  it("waits for a manager, with a ticket that is the requester's alone", async () => {
    const site = await SITES[transport]();
    let asked = 0;
    const client = await connect(site.transport('clerk'), revision, () => (asked++, YES));
    await client.listTools();
    const refund = () => client.callTool({ name: 'refund', arguments: { amount: 250 } });

    const ticket = ticketOf(await refund());
    expect([ticketOf(await refund()), ticketOf(await redeem(client, ticket))]).toEqual([ticket, ticket]);
    await site.runtime.approvals.approve(ticket, { by: boss });
    const other = await connect(site.transport('boss'), revision);
    expect(await redeem(other, ticket)).toEqual(await redeem(other, 'none'));
    expect(site.effects()).toEqual([]);

    expect((await redeem(client, ticket)).structuredContent).toEqual({ paid: 250 });
    expect((await redeem(client, ticket)).structuredContent).toEqual({ paid: 250 });
    expect(ticketOf(await refund())).not.toBe(ticket);
    expect([asked, site.effects()]).toEqual([0, ['refund 250']]);
  });
});

it('serves stdio with no principal, and ends when the client does', async () => {
  const site = await SITES.stdio();
  const client = await connect(site.transport(''), '2025-11-25');
  const ticket = ticketOf(await client.callTool({ name: 'buy', arguments: { amount: 1 } }));
  await site.runtime.approvals.approve(ticket, { by: boss });
  await redeem(client, ticket);
  await client.close();
  await until(() => site.lines().length > 1);
  expect(site.lines()).toEqual(['buy 1', 'closed']);
});
