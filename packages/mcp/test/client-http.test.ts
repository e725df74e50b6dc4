import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterEach, describe, expect, it } from '@jest/globals';
import { toNodeHandler } from '@countersign/inbox';
import { createRuntime } from '@countersign/loop';
import { mcpTools } from '@countersign/mcp';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';

let close;
afterEach(() => close());

describe.each([
  ['2025-11-25', {}],
  ['2026-07-28', { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
])('over HTTP, in revision %s', (revision, clientOptions) => {
  /** After the listing, `gateway` answers in the server's place, and `onPay` runs after each payment. */
  async function pay({ gateway, onPay } = {}) {
    const paid = [];
    const handler = createMcpHandler(() => {
      const remote = new McpServer({ name: 'remote', version: '1' });
      const amount = z.object({ amount: z.number() });
      remote.registerTool('pay', { inputSchema: amount, outputSchema: amount }, (input) => {
        paid.push(input.amount);
        onPay?.(server);
        return { content: [], structuredContent: input };
      });
      return remote;
    });
    let isListed = false;
    const serve = async (request) => (isListed && gateway ? gateway() : handler.fetch(request));
    const server = createServer(toNodeHandler(serve)).listen(0, '127.0.0.1');
    const client = new Client({ name: 'test', version: '1' }, clientOptions);
    close = async () => (await client.close(), await handler.close(), server.close().closeAllConnections());
    await once(server, 'listening');
    await client.connect(new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${server.address().port}/`)));
    expect(client.getNegotiatedProtocolVersion()).toBe(revision);
    const tools = await mcpTools(client, { approval: 'never', timeoutMs: 1500 });
    isListed = true;
    const runtime = createRuntime({ tools, onError: () => {} });
    return { ...(await runtime.call({ name: 'pay', arguments: { amount: 5 } })), paid };
  }
  const answering = (status) => ({ gateway: () => new Response('No.', { status }) });

  it('calls a tool', async () => {
    expect(await pay()).toMatchObject({ status: 'ok', value: { amount: 5 }, paid: [5] });
  });

  it('does not know the outcome when the socket breaks after the effect', async () => {
    const result = await pay({ onPay: (server) => server.closeAllConnections() });
    expect(result).toMatchObject({ status: 'unknown', paid: [5] });
  });

  it('does not know the outcome when a gateway gives up', async () => {
    expect(await pay(answering(504))).toMatchObject({ status: 'unknown' });
  });

  it.each([401, 403, 429])('says that a call refused with %i did not run', async (status) => {
    const didNotRun = { status: 'error', content: expect.stringContaining('did not run'), paid: [] };
    expect(await pay(answering(status))).toMatchObject(didNotRun);
  });
});
