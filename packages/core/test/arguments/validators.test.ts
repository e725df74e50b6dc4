import { describe, expect, it, jest } from '@jest/globals';
import { z } from 'zod';
import { createArgumentReader } from '@countersign/core/internal';
import { resolveSchema } from '../../src/schema/normalize-schema.js';
import type { Validator } from '../../src/schema/standard-schema.js';
import { outcomeOf, REPAIRING } from './read.js';

const readWith = async (source: unknown, sent: object) =>
  outcomeOf(await createArgumentReader(resolveSchema(source, 'input'))(JSON.stringify(sent), REPAIRING));

const json = {
  type: 'object',
  properties: { list: { items: { minimum: 1 } }, n: { type: 'integer' }, mail: { type: 'string', format: 'email' } },
  additionalProperties: false,
};
const readBy = (validate: Validator, text: string) => createArgumentReader({ json, validate })(text, REPAIRING);
const acceptAll: Validator = (value) => ({ value });

describe("a schema's own validator", () => {
  it('runs once, on its own copy of the repaired arguments', () => {
    const validate = jest.fn<Validator>((value) => ({ value: Object.assign(value as object, { n: 24 }) }));
    expect(readBy(validate, '{"n":"2"}')).toMatchObject({ arguments: { n: 2 }, input: { n: 24 } });
    expect(validate).toHaveBeenCalledTimes(1);
  });

  it('has the last word on values', () => {
    expect(readBy(acceptAll, '{"mail":"zoë@example.com"}')).toMatchObject({ ok: true });
  });

  it('cannot let a wrong type, an unknown key or a rounded number through', () => {
    expect(readBy(acceptAll, '{"n":true,"x":1}')).toMatchObject({ issues: [{ path: 'n' }, { path: 'x' }] });
    expect(readBy(acceptAll, '{"list":[1e999]}')).toMatchObject({ issues: [{ path: 'list[0]' }] });
  });

  it('cannot be used to hide a structural fault behind many others', () => {
    expect(readBy(acceptAll, JSON.stringify({ list: Array(500).fill(0), x: 1 }))).toMatchObject({
      issues: [{ path: 'x' }],
    });
  });

  it('throws only when the structure was sound', async () => {
    const throwing = () => {
      throw new Error('broken');
    };
    expect(readBy(throwing, '{"n":true}')).toMatchObject({ issues: [{ path: 'n' }] });
    expect(await readBy(async () => throwing(), '{"n":true}')).toMatchObject({ issues: [{ path: 'n' }] });
    expect(() => readBy(throwing, '{}')).toThrow('broken');
  });

  it('adds its issues, awaited, without repeating a path or quoting a value', async () => {
    const code = z.string().refine(async () => false, { error: ({ input }) => `${String(input)} is taken` });
    expect(await readWith(z.strictObject({ code }), { code: 'hunter2', x: 1 })).toMatch(
      /^x: [^\n]+\ncode: \(the value\) is taken$/,
    );
    const lines = await readWith(z.object({ a: z.number(), b: z.array(z.number().min(1)) }), { a: true, b: [0] });
    expect(lines).toMatch(/^a: must be a number, not a boolean\nb\[0\]: [^\n]+$/);
  });

  it("has its bare union error replaced by the likely branch's", async () => {
    const v = z.union([z.object({ id: z.number() }), z.object({ name: z.string() })]);
    expect(await readWith(z.object({ v }), { v: { id: true } })).toBe('v.id: must be a number, not a boolean');
  });
});

describe('a type map', () => {
  it('converts only what has passed the whole schema', async () => {
    expect(await readWith({ at: Date }, { at: '2027-03-01T09:00:00Z' })).toEqual({
      at: new Date('2027-03-01T09:00:00Z'),
    });
    expect(await readWith({ at: Date }, { at: 'room 5' })).toContain('YYYY-MM-DD');
  });
});
