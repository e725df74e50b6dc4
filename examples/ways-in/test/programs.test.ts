import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from '@jest/globals';

const approved = ['waiting: refund', 'approved: Refund 250 on A-1'];

// mcp-client starts mcp-stdio.
it.each([
  ['ai-sdk', [...approved, 'result: {"paid":250}', 'refunds paid: 1']],
  ['openai-agents', [...approved, 'answer: Refunded.', 'replayed: Refunded.', 'refunds paid: 1']],
  ['mcp-http', [...approved, 'result: {"paid":250}', 'refunds paid: 1']],
  ['mcp-client', ['waiting: shop_refund', 'approved: Ask the shop to refund 20', 'result: {"paid":20}']],
])('%s waits for the manager, and then pays', async (program, lines) => {
  const file = fileURLToPath(new URL(`../dist/esm/${program}.js`, import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [file], { env: {}, timeout: 25_000 });
  expect(stdout.trim().split('\n')).toEqual(lines);
});
