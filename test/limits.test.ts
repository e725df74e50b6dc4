import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from '@jest/globals';

const child = fileURLToPath(new URL('limits-child.js', import.meta.url));

const REFUSALS: Record<string, string> = {
  'one byte too many': 'larger than 1048576 bytes',
  '50 MB': 'larger than 1048576 bytes',
  'a billion shared items': 'larger than 1048576 bytes',
  'one level too many': 'deeper than 64 levels',
  '500,000 levels': 'deeper than 64 levels',
  'too many levels inside a string': 'deeper than 64 levels',
  'one key too many': 'more than 10000 keys',
  '80,000 keys': 'more than 10000 keys',
  'the most faults that fit': 'lines[0].sku: is required',
  'the most faults inside a union': 'spare[0].sku: is required',
};
const AT_THE_LIMIT = 'exactly the most bytes';

it.each(['json', 'zod', 'dto'])(
  'refuses input past each limit in a 256 MB heap, and goes on serving (%s)',
  async (schema) => {
    const { stdout } = await promisify(execFile)(process.execPath, ['--max-old-space-size=256', child, schema]);
    const calls = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line) as { input: string });

    expect([...new Set(calls.map(({ input }) => input))]).toEqual([...Object.keys(REFUSALS), AT_THE_LIMIT]);
    for (const call of calls) {
      const refused = {
        ran: 0,
        outcome: 'invalid_arguments',
        content: expect.stringContaining(REFUSALS[call.input] ?? ''),
      };
      expect(call).toEqual({ ...call, ...(call.input === AT_THE_LIMIT ? { ran: 1, outcome: 'ok' } : refused) });
    }
  },
  120_000,
);
