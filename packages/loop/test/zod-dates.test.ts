import { defineTool, normalizeSchema } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { expect, it } from '@jest/globals';
import { z } from 'zod';

const TIME = '2027-01-31T09:00:00.000Z';
const booking = z.object({
  at: z.coerce.date().describe('When.'),
  stops: z.array(z.object({ until: z.union([z.literal('open'), z.coerce.date()]) })).optional(),
});

function desk(more = {}) {
  const booked: unknown[] = [];
  const handler = (input: z.infer<typeof booking>) => (booked.push(input), input);
  const tool = defineTool({ name: 'book', inputSchema: booking, outputSchema: booking, handler, ...more });
  return { booked, runtime: createRuntime({ tools: [tool] }) };
}

it('advertises z.coerce.date() as a time', () => {
  expect(normalizeSchema(booking)).toMatchObject({
    properties: { at: { type: 'string', format: 'date-time', description: 'When.' } },
    required: ['at'],
  });
});

it('gives the handler a Date, after an approval too', async () => {
  const { booked, runtime } = desk({ approval: { approvers: ['manager'] } });
  const stops = [{ until: 'open' }, { until: '2027-02-01' }];
  const { approvalId, sessionId } = await runtime.call({ name: 'book', arguments: { at: TIME, stops } });
  await runtime.approvals.approve(approvalId!, { by: { id: 'boss', roles: ['manager'] } });
  expect((await runtime.resume(sessionId)).calls[0]!.status).toBe('ok');
  expect(booked).toEqual([{ at: new Date(TIME), stops: [{ until: 'open' }, { until: new Date('2027-02-01') }] }]);
});

it.each(['room 5', '2027-02-30', '2027-01-31T09:00:00', 'soon', null, true, 5, [5]].map((at) => [at]))(
  'refuses %j as a date',
  async (at) => {
    const { booked, runtime } = desk();
    for (const [args, place] of [
      [{ at }, 'at'],
      [{ at: TIME, stops: [{ until: at }] }, 'stops[0].until'],
    ] as const) {
      expect((await runtime.call({ name: 'book', arguments: args })).content).toContain(`- ${place}: `);
    }
    expect(booked).toEqual([]);
  },
);

it('leaves null and a number to the branches that take them', async () => {
  const inputSchema = z.object({ due: z.coerce.date().nullable(), at: z.union([z.int(), z.coerce.date()]) });
  const { booked, runtime } = desk({ inputSchema, outputSchema: undefined });
  await runtime.call({ name: 'book', arguments: { due: null, at: 5 } });
  await runtime.call({ name: 'book', arguments: { due: 5, at: 5 } });
  expect(booked).toEqual([{ due: null, at: 5 }]);
});

it.each([
  [z.date(), /"trip\.when" has the type date.*z\.coerce\.date\(\)/],
  [z.bigint(), /"trip\.when" has the type bigint/],
])('names a field that JSON cannot carry (%#)', (when, message) => {
  expect(() => normalizeSchema(z.object({ at: z.coerce.date(), trip: z.array(z.object({ when })) }))).toThrow(message);
});
