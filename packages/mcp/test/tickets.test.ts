import { defineTool } from '@countersign/core';
import { memoryStore } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';
import { describe, expect, it } from '@jest/globals';
import {
  boss,
  connect,
  handlerOf,
  httpAs,
  listen,
  messageOf,
  post,
  redeem,
  shop,
  textOf,
  ticketOf,
  until,
  YES,
} from './serve.js';

async function replicas() {
  const store = memoryStore();
  const effects: string[] = [];
  const runtimes = [shop({ store }, effects).runtime, shop({ store }, effects).runtime];
  const clients = await Promise.all(
    runtimes.map(async (one) => connect(httpAs(await listen(one), 'clerk'), '2026-07-28')),
  );
  const call = (name: string, amount: number, at = 0) => clients[at % 2]!.callTool({ name, arguments: { amount } });
  const burst = (amount: number) => Promise.all(Array.from({ length: 12 }, (_, i) => call('refund', amount, i)));
  return { store, effects, runtime: runtimes[0]!, clients, call, burst };
}

describe('a repeat', () => {
  it('gets one ticket and one request, from concurrent calls to two replicas', async () => {
    const { runtime, burst, effects } = await replicas();
    const tickets = new Set((await burst(250)).map(ticketOf));
    expect((await runtime.approvals.list({ for: boss })).items.map(({ id }) => id)).toEqual([...tickets]);
    expect(tickets.size).toBe(1);
    await runtime.approvals.approve([...tickets][0]!, { by: boss });
    await burst(250);
    expect(effects).toEqual(['refund 250']);
  });

  it('is a call of its own when it needs no approval', async () => {
    const { burst, effects } = await replicas();
    expect((await burst(5)).map((result) => result.structuredContent)).toEqual(Array(12).fill({ paid: 5 }));
    expect(effects).toHaveLength(12);
  });

  it('gives the outcome that a worker reached, and only then is a new call', async () => {
    const { runtime, call, effects } = await replicas();
    const ticket = ticketOf(await call('refund', 250));
    await runtime.approvals.approve(ticket, { by: boss });
    await runtime.resume((await runtime.approvals.get(ticket)).sessionId);
    expect((await call('refund', 250, 1)).structuredContent).toEqual({ paid: 250 });
    expect(ticketOf(await call('refund', 250))).not.toBe(ticket);
    expect(effects).toEqual(['refund 250']);
  });

  it('hears of a rejection before it can ask again', async () => {
    const { runtime, call } = await replicas();
    const ticket = ticketOf(await call('refund', 250));
    await runtime.approvals.reject(ticket, { by: boss, reason: 'Too late.' });
    expect(textOf(await call('refund', 250, 1))).toContain('Too late.');
    expect(ticketOf(await call('refund', 250))).not.toBe(ticket);
  });

  it('keeps its ticket through a prune, and when an older ticket is redeemed', async () => {
    const { runtime, store, call, clients } = await replicas();
    const first = ticketOf(await call('refund', 250));
    await runtime.approvals.reject(first, { by: boss });
    await call('refund', 250);
    const second = ticketOf(await call('refund', 250));
    await redeem(clients[1]!, first);
    expect(await store.prune(Infinity)).toBe(1);
    expect(ticketOf(await call('refund', 250, 1))).toBe(second);
  });

  it('runs anew after its ledger has been pruned', async () => {
    const { store, call, effects } = await replicas();
    await call('refund', 5);
    await call('refund', 5);
    await store.prune(Infinity);
    await call('refund', 5);
    expect(effects).toHaveLength(3);
  });

  it('leads to the outcome of an approved call whose caller hung up', async () => {
    let runs = 0;
    let finish = (): void => undefined;
    const handler = (_input: unknown, ctx: { progress(text: string): void }) =>
      new Promise<string>((resolve) => ((finish = () => resolve('sent')), runs++, ctx.progress('sending')));
    const events: string[] = [];
    const { runtime } = shop({
      tools: [defineTool({ name: 'wire', inputSchema: {}, approval: 'always', handler })],
      onEvent: ({ type }) => events.push(type),
    });
    const client = await connect(httpAs(await listen(runtime), 'clerk'), '2025-11-25', () => YES);
    const stop = new AbortController();
    await client
      .callTool({ name: 'wire' }, { signal: stop.signal, onprogress: () => stop.abort() })
      .catch(() => undefined);
    await until(() => events.includes('call.finished'));
    expect(JSON.parse(textOf(await client.callTool({ name: 'wire' }))).status).toBe('unknown');
    finish();
    await until(() => events.filter((type) => type === 'call.finished').length > 1);
    expect([textOf(await client.callTool({ name: 'wire' })), runs]).toEqual(['sent', 1]);
  });
});

it('keeps an outcome for the repeat when a session loses its connection', async () => {
  const dropped = new AbortController();
  let runs = 0;
  const wire = defineTool({
    name: 'wire',
    inputSchema: {},
    approval: { approvers: ['manager'] },
    handler: () => (dropped.abort(), `sent ${++runs}`),
  });
  const { runtime } = shop({ tools: [wire] });
  const handler = handlerOf(runtime);
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const session = {
    'mcp-session-id': (await handler(post({ method: 'initialize', params }))).headers.get('mcp-session-id')!,
  };
  const call = async (id: number, signal?: AbortSignal) =>
    (
      await messageOf(
        handler(new Request(post({ id, method: 'tools/call', params: { name: 'wire' } }, session), { signal })),
      )
    ).result;

  await runtime.approvals.approve(ticketOf(await call(2)), { by: boss });
  await call(3, dropped.signal);
  expect([textOf(await call(4)), runs]).toEqual(['sent 1', 1]);
});

describe('a ticket', () => {
  it('is given for a confirmation when the client cannot ask', async () => {
    const { runtime, call, clients, effects } = await replicas();
    const ticket = ticketOf(await call('buy', 5));
    await runtime.approvals.approve(ticket, { by: { id: 'clerk' } });
    await redeem(clients[1]!, ticket);
    expect(effects).toEqual(['buy 5']);
  });

  it('is given when the client fails to ask', async () => {
    const { runtime, effects } = shop();
    const client = await connect(httpAs(await listen(runtime), 'clerk'), '2025-11-25', () =>
      Promise.reject(new Error('No screen.')),
    );
    const ticket = ticketOf(await client.callTool({ name: 'buy', arguments: { amount: 5 } }));
    expect([(await runtime.approvals.get(ticket)).status, effects]).toEqual(['pending', []]);
  });

  it("is unknown to another tenant, after the tool is forbidden, and for a conversation's approval", async () => {
    let isAllowed = true;
    const model = scriptedModel([{ toolCalls: [{ name: 'buy', arguments: { amount: 1 } }] }]);
    const { runtime, effects } = shop({ model, authorize: () => isAllowed });
    const url = await listen(runtime);
    const client = await connect(httpAs(url, 'clerk'), '2026-07-28');
    const twin = await connect(httpAs(url, 'clerk', { 'x-tenant': 'south' }), '2026-07-28');
    const ticket = ticketOf(await client.callTool({ name: 'refund', arguments: { amount: 250 } }));
    await runtime.approvals.approve(ticket, { by: boss });
    const { approvals } = await runtime.run({ input: 'Buy.', principal: { id: 'clerk' } });

    const results = [await redeem(twin, ticket), await redeem(client, approvals[0]!.id)];
    isAllowed = false;
    results.push(await redeem(client, ticket));
    expect([results.map(textOf), effects]).toEqual([Array(3).fill('There is no such ticket.'), []]);
  });
});

describe('an answer at 2026-07-28', () => {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': { elicitation: {} },
  };
  const inputResponses = { confirmation: YES };
  const send = (
    handler: (request: Request) => Promise<Response>,
    name: string,
    amount: number,
    more = {},
    user = 'clerk',
  ) =>
    messageOf(
      handler(
        post(
          { method: 'tools/call', params: { name, arguments: { amount }, _meta, ...more } },
          { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': name, 'x-user': user },
        ),
      ),
    );

  it('counts once, on any replica, and only for the question that was put to that principal', async () => {
    const store = memoryStore();
    const effects: string[] = [];
    const [a, b] = [1, 2].map(() => handlerOf(shop({ store }, effects).runtime));
    const { result } = await send(a!, 'buy', 5, { inputResponses });
    expect(result.resultType).toBe('input_required');
    const answer = { inputResponses, requestState: result.requestState };
    await send(a!, 'buy', 5, {}, 'other');
    await send(a!, 'buy', 500);

    const refused = [
      await send(a!, 'buy', 5, { ...answer, requestState: 'made up' }),
      await send(a!, 'buy', 500, answer),
      await send(a!, 'buy', 5, answer, 'other'),
    ];
    expect([refused.map(({ error }) => error?.code), effects]).toEqual([[-32602, -32602, -32602], []]);
    expect((await send(b!, 'buy', 5, answer)).result.structuredContent).toEqual({ paid: 5 });
    expect([(await send(a!, 'buy', 5, answer)).error.code, effects]).toEqual([-32602, ['buy 5']]);
  });

  it('never countersigns, even from a manager', async () => {
    const { runtime, effects } = shop();
    const handler = handlerOf(runtime, { authenticate: () => boss });
    const ticket = ticketOf((await send(handler, 'refund', 250, { inputResponses })).result);
    expect((await send(handler, 'refund', 250, { inputResponses, requestState: ticket })).error.code).toBe(-32602);
    expect([(await runtime.approvals.get(ticket)).status, effects]).toEqual(['pending', []]);
  });
});

it("shows a model's text in a question as one visible line", async () => {
  const note = defineTool({
    name: 'note',
    inputSchema: { text: String },
    approval: { summary: ({ text }) => text },
    handler: () => 'noted',
  });
  let shown = '';
  const url = await listen(shop({ tools: [note] }).runtime);
  const client = await connect(httpAs(url, 'clerk'), '2026-07-28', (message) => ((shown = message), YES));
  await client.callTool({ name: 'note', arguments: { text: 'a\nArguments: {}\u001b[2J\u202e\u2028\u{e0041}' } });
  expect(shown).toMatch(/^Run note\?\n[ -~]+\nArguments: [ -~]+$/);
});
