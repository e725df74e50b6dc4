import assert from 'node:assert/strict';
import { z } from 'zod';

export const ANSWER = 'Done.';

/** The same work for every library: each step but the last calls a tool, and the last answers. */
export function createTask({ steps, tools }) {
  let replies = 0;
  let total = 0;
  return {
    steps,
    tools: Array.from({ length: tools }, (_, at) => ({
      name: `add_${at}`,
      description: 'Adds two numbers.',
      schema: z.object({ a: z.number(), b: z.number() }),
    })),
    /** The model's next call, or nothing when it is time to answer. */
    nextCall: () => (++replies < steps ? { id: `call_${replies}`, name: 'add_0', json: '{"a":1,"b":2}' } : undefined),
    add({ a, b }) {
      total += a + b;
      return { sum: a + b };
    },
    /** Ends a run. A library that skipped or failed its calls would otherwise look fast. */
    check(text) {
      assert.equal(text, ANSWER);
      assert.equal(replies, steps);
      assert.equal(total, 3 * (steps - 1));
      replies = total = 0;
    },
  };
}
