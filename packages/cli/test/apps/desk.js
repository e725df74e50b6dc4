import { appendFileSync } from 'node:fs';
import { once } from 'node:events';
import { join } from 'node:path';
import { defineTool } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';
import { sqliteStore } from '@countersign/store';

const record = (line) => appendFileSync(join(process.env.DESK, 'ledger'), `${line}\n`);

console.log('The desk is open.');
process.stdout.write('Written past the console.\n');
// Never cleared, like a pool that an app forgets to close.
setInterval(() => {}, 1000);

const tools = [
  defineTool({
    name: 'refund',
    description: 'Refund an order.',
    inputSchema: { order: String, amount: Number },
    approval: {
      when: ({ amount }) => amount > 100,
      approvers: ['manager'],
      editable: ['amount'],
      summary: ({ order }) => `Refund ${order}`,
    },
    handler: ({ amount }) => (console.log('Paying.'), record(amount), { paid: amount }),
  }),
  defineTool({ name: 'echo', inputSchema: { text: String }, handler: ({ text }) => (console.log(text), text) }),
  defineTool({ name: 'fail', inputSchema: { text: String }, handler: ({ text }) => Promise.reject(new Error(text)) }),
  defineTool({
    name: 'hang',
    inputSchema: {},
    async handler(_, { signal }) {
      console.log('Hanging.');
      await once(signal, 'abort');
      throw signal.reason;
    },
  }),
];

export default async () => {
  const { SAYS } = process.env;
  const toolCalls = [
    { name: 'refund', arguments: { order: SAYS, amount: 250 } },
    { name: SAYS, arguments: SAYS },
  ];
  const runtime = createRuntime({
    tools,
    store: sqliteStore(join(process.env.DESK, 'desk.db')),
    authorize: (tool, { principal }) => principal?.roles?.includes('staff') === true,
    model: scriptedModel(SAYS ? [{ text: SAYS, toolCalls }] : []),
  });
  const principal = { id: 'clerk', roles: ['staff'], tenant: 'north' };
  if (SAYS) await runtime.run({ input: 'Refund it.', sessionId: 'chat', principal });
  return runtime;
};
