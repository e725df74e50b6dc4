import { describe, expect, it } from '@jest/globals';
import { z } from 'zod';
import { defineTool, ToolNameConflictError, type SchemaSource } from '@countersign/core';
import { Param } from '@countersign/decorators';
import { createRuntime } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';
import { MinLength } from 'class-validator';
import { planTools } from '../src/plans/plan-tools.js';
import { readPlan } from '../src/plans/plan.js';

const pending = (...steps: unknown[]) => steps.map((step) => ({ step, status: 'pending' }));
const update = (revision: number, steps: unknown) => ({ name: 'update_plan', arguments: { revision, steps } });

/** Makes the calls in one turn. */
function play(toolCalls: { name: string; arguments?: unknown }[], step?: SchemaSource) {
  const model = scriptedModel([{ toolCalls }, { text: 'Done.' }]);
  return createRuntime({ tools: [planTools({ step })], model }).run({ input: 'Go.' });
}

describe('planTools', () => {
  it('keeps every revision for the app, and gives the model the latest', async () => {
    const second = [{ step: 'Look', status: 'done' }, ...pending('Write')];
    const read = { name: 'read_plan' };
    const { calls, session } = await play([read, update(0, pending('Look')), update(1, second), read]);
    expect(calls.map(({ content }) => JSON.parse(content))).toEqual([
      { revision: 0, steps: [] },
      { revision: 1 },
      { revision: 2 },
      { revision: 2, steps: second },
    ]);
    expect(readPlan(session)).toEqual({ revision: 2, steps: second });
    expect(readPlan(session, 1)).toEqual({ revision: 1, steps: pending('Look') });
    expect(readPlan(session, 3)).toBeUndefined();
  });

  it.each([0, 2])('refuses an update of revision %i when it is at 1, and shows the plan', async (revision) => {
    const { calls, session } = await play([update(0, pending('First')), update(revision, pending('Second'))]);
    expect(calls[1]!.status).toBe('error');
    expect(calls[1]!.content).toContain(JSON.stringify({ revision: 1, steps: pending('First') }));
    expect(readPlan(session)).toEqual({ revision: 1, steps: pending('First') });
  });

  it('never shows half of a plan in a refusal', async () => {
    const { calls } = await play([update(0, pending('x'.repeat(3000))), update(0, [])]);
    expect(calls[1]!.content).toContain('Call read_plan');
    expect(calls[1]!.content).not.toContain('xxx');
  });

  it('keeps a plan from run to run, and from other sessions', async () => {
    const read = [{ toolCalls: [{ name: 'read_plan' }] }, { text: 'Read.' }];
    const model = scriptedModel([{ toolCalls: [update(0, pending('Mine'))] }, { text: 'Done.' }, ...read, ...read]);
    const runtime = createRuntime({ tools: [planTools()], model });
    const { sessionId } = await runtime.run({ input: 'Plan.' });
    expect((await runtime.run({ input: 'Read.', sessionId })).calls[0]!.content).toContain('Mine');
    expect(readPlan((await runtime.run({ input: 'Read.' })).session)).toBeUndefined();
  });

  it("conflicts with an app's tool of the same name", () => {
    const own = defineTool({ name: 'read_plan', inputSchema: {}, handler: () => 1 });
    expect(() => createRuntime({ tools: [planTools(), own] })).toThrow(ToolNameConflictError);
  });
});

describe("the app's step schema", () => {
  class Task {
    @Param({ type: String }) @MinLength(3) title!: string;
  }
  const tree = z.strictObject({
    title: z.string().min(3),
    get parts() {
      return z.array(tree).optional();
    },
  });
  const nested = (title: string) => ({ title: 'Top', parts: [{ title }] });
  const titled = {
    type: 'object',
    properties: { title: { $ref: '#/definitions/Title' }, parts: { items: { $ref: '#' } } },
  };
  const recursive = { ...titled, definitions: { Title: { type: 'string', minLength: 3 } } };

  it.each<[string, SchemaSource, unknown, unknown]>([
    ['a type map', { owner: String }, { owner: 'Ann' }, { name: 'Ann' }],
    ['a type map with a date', { due: Date }, { due: '2030-01-01T00:00:00.000Z' }, { due: '1' }],
    ['a class', Task, { title: 'Look' }, { title: 'L' }],
    ['a rule that only zod knows', z.string().refine(async (text) => text !== 'no'), 'yes', 'no'],
    ['a recursive zod schema', tree, nested('Look'), nested('L')],
    ['recursive JSON Schema', recursive, nested('Look'), nested('L')],
    ['JSON Schema with an $id', { ...recursive, $id: 'urn:app:step' }, nested('Look'), nested('L')],
  ])('is enforced when it is %s', async (_name, step, good, bad) => {
    const { calls, session } = await play([update(0, pending(good, bad)), update(0, pending(good))], step);
    expect(calls[0]).toMatchObject({ error: { code: 'invalid_arguments' } });
    expect(calls[0]!.content).toContain('steps[1].step');
    expect(readPlan(session)).toEqual({ revision: 1, steps: pending(good) });
  });

  it('fills in its defaults', async () => {
    const { session } = await play([update(0, pending({}))], z.object({ owner: z.string().default('Ann') }));
    expect(readPlan(session)!.steps).toEqual(pending({ owner: 'Ann' }));
  });

  it.each([undefined, z.string()])('leaves the rest of an update checked', async (step) => {
    const bad = [
      update(0, [{ step: 'Look', status: 'soon' }]),
      update(0, pending(...Array(101).fill('Look'))),
      update(-1, []),
      update(0.5, []),
      update(0, [null]),
      { name: 'update_plan' },
    ];
    const { calls, session } = await play(bad, step);
    expect(calls).toMatchObject(bad.map(() => ({ error: { code: 'invalid_arguments' } })));
    expect(readPlan(session)).toBeUndefined();
  });

  it('is refused at once when it is no schema', () => {
    expect(() => planTools({ step: 5 as never })).toThrow(/planTools, step: This is not a schema/);
  });
});
