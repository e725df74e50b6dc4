import { createInterface } from 'node:readline';
import { expect, it } from '@jest/globals';
import { clerk, desk, HOSTILE, rawIn } from './command.js';

it('keeps stdout for the protocol while the app logs, holds approvals, and exits when stdin ends', async () => {
  const { start, ledger } = desk();
  const { child, ended } = start('mcp', ...clerk);
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const send = (message: object) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  let id = 0;
  async function request(method: string, params: object) {
    send({ id: ++id, method, params });
    return JSON.parse((await replies.next()).value).result;
  }

  const clientInfo = { name: 'test', version: '1' };
  await request('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo });
  send({ method: 'notifications/initialized' });
  const echoed = await request('tools/call', { name: 'echo', arguments: { text: HOSTILE } });
  expect(echoed.content[0].text).toBe(HOSTILE);
  await request('tools/call', { name: 'refund', arguments: { order: 'A-1', amount: 250 } });
  await request('tools/call', { name: 'refund', arguments: { order: 'A-1', amount: 5 } });
  child.stdin.end();

  const { code, stdout, stderr } = await ended;
  const lines = stdout.trim().split('\n');
  expect(lines.map((line) => JSON.parse(line).id)).toEqual([1, 2, 3, 4]);
  expect([code, ledger(), rawIn(stdout + stderr)]).toEqual([0, ['5'], []]);
  expect(stderr).toContain('app | Paying.');
});
