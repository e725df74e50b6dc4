import { expect, it } from '@jest/globals';
import { ALL_CASES, EXACT_INPUTS, finder } from '../../core/test/arguments/long-ids.js';
import { handlerOf, messageOf, post, shop } from './serve.js';

it('refuses each id that the MCP SDK has rounded, and takes large quantities', async () => {
  const { tool, seen } = finder();
  const handler = handlerOf(shop({ tools: [tool] }).runtime);
  for (const text of ALL_CASES) {
    const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"find","arguments":${text}}}`;
    await messageOf(handler(post(body)));
  }
  expect(seen).toEqual(EXACT_INPUTS);
});
