import { expect, it } from '@jest/globals';
import { aiSdkTools, resumeMessages } from '@countersign/ai-sdk';
import { createRuntime } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';
import { createMcpHandler } from '@countersign/mcp';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { generateText } from 'ai';
import { ledger, Refund } from '../examples/ways-in/src/refund.js';
import { clerk, manager } from '../examples/ways-in/src/staff.js';
import { modelOf } from '../packages/ai-sdk/test/tools-model.js';

// The amount is text, so each way must also repair it before the policy looks.
const call = { name: 'refund', arguments: { orderId: 'A-1', amount: '250' } };

it('holds one sensitive call on every way in, and runs it once after approval', async () => {
  const runtime = createRuntime({ tools: [Refund], model: scriptedModel([{ toolCalls: [call] }, { text: 'Done.' }]) });
  const handler = createMcpHandler(runtime, { authenticate: () => clerk });
  const client = new Client({ name: 'test', version: '1' });

  /** Each sends the call, and gives the way to carry it on and read its result. */
  const ways = {
    async loop() {
      const { sessionId } = await runtime.run({ input: 'Refund A-1.', principal: clerk });
      return async () => (await runtime.resume(sessionId)).calls[0].content;
    },
    async call() {
      const send = async () => (await runtime.call({ ...call, principal: clerk, key: 'request-1' })).content;
      await send();
      return send;
    },
    async mcp() {
      const fetch = (url, init) => handler(new Request(url, init));
      await client.connect(new StreamableHTTPClientTransport(new URL('http://localhost/mcp'), { fetch }));
      const ticket = (await client.callTool(call))._meta['countersign/ticket'];
      return async () => (await client.callTool({ name: 'countersign_status', arguments: { ticket } })).content[0].text;
    },
    async aiSdk() {
      const tools = await aiSdkTools(runtime, { principal: clerk });
      const model = modelOf([[[call.name, call.arguments]]]);
      const { response } = await generateText({ model, tools, prompt: 'Refund A-1.' });
      return async () => (await resumeMessages(runtime, response.messages, { principal: clerk })).calls[0].content;
    },
  };

  try {
    for (const [way, send] of Object.entries(ways)) {
      const carryOn = await send();
      expect([way, await carryOn(), ledger]).toEqual([way, expect.stringMatching(/wait/), []]);
      const { items } = await runtime.approvals.list({ for: manager, status: 'pending' });
      expect([way, items]).toMatchObject([way, [{ summary: 'Refund 250 on A-1', requester: clerk }]]);
      await expect(runtime.approvals.approve(items[0].id, { by: clerk })).rejects.toMatchObject({ code: 'forbidden' });

      await runtime.approvals.approve(items[0].id, { by: manager });
      await Promise.all([carryOn(), carryOn()]);
      expect([way, await carryOn()]).toEqual([way, '{"paid":250}']);
      expect([way, ledger.splice(0)]).toEqual([way, [{ orderId: 'A-1', amount: 250 }]]);
    }
  } finally {
    await client.close();
    await handler.close();
    await runtime.close();
  }
});
