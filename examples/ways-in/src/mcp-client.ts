import { fileURLToPath } from 'node:url';
import { createRuntime } from '@countersign/loop';
import { mcpTools } from '@countersign/mcp';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { approvePending, clerk } from './staff.js';

const server = fileURLToPath(new URL('mcp-stdio.js', import.meta.url));
const client = new Client({ name: 'ways-in', version: '0.1.0' });
await client.connect(new StdioClientTransport({ command: process.execPath, args: [server] }));

// The server would pay 20 at once. This side asks a manager about every refund.
const tools = await mcpTools(client, {
  prefix: 'shop_',
  only: ['refund'],
  approval: { approvers: ['manager'], summary: ({ amount }) => `Ask the shop to refund ${amount}` },
});
const runtime = createRuntime({ tools });

const call = await runtime.call({ name: 'shop_refund', arguments: { orderId: 'A-1', amount: 20 }, principal: clerk });
console.log(`${call.status}:`, call.name);

await approvePending(runtime);
console.log('result:', (await runtime.resume(call.sessionId)).calls[0]?.content);
await runtime.close();
await client.close();
