import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { toNodeHandler } from '@countersign/inbox';
import { createMcpHandler } from '@countersign/mcp';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import runtime from './app.js';
import { ledger } from './refund.js';
import { approvePending, clerk } from './staff.js';

// The server. A real one looks the token up, or verifies it.
const authorization = `Bearer ${randomUUID()}`;
const handler = createMcpHandler(runtime, {
  authenticate: (request) => (request.headers.get('authorization') === authorization ? clerk : undefined),
});
const server = createServer(toNodeHandler(handler)).listen(0, '127.0.0.1');
await once(server, 'listening');

// A client, as an MCP host would be.
const url = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`);
const client = new Client({ name: 'ways-in', version: '0.1.0' });
await client.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers: { authorization } } }));

const { _meta } = await client.callTool({ name: 'refund', arguments: { orderId: 'A-1', amount: 250 } });
console.log(`${_meta?.['countersign/status']}: refund`);

await approvePending(runtime);
const outcome = await client.callTool({
  name: 'countersign_status',
  arguments: { ticket: _meta?.['countersign/ticket'] },
});
console.log('result:', JSON.stringify(outcome.structuredContent));
console.log('refunds paid:', ledger.length);

await client.close();
await handler.close();
server.close().closeAllConnections();
await runtime.close();
