import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { defineTool } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { z } from 'zod';

const SECRET = '4111-1111';
const HIDDEN = '[hidden]';
const mark = { 'x-sensitive': true };
const pin = { properties: { pin: mark } };

/** Runs one call, whose result repeats its input, through an approval. Gives all that an operator gets to see. */
async function observe(schema, input, handler = (given) => given) {
  const events = [];
  const tool = defineTool({ name: 'store', inputSchema: { type: 'object', ...schema }, approval: 'always', handler });
  const runtime = createRuntime({ tools: [tool], onEvent: (event) => events.push(event) });
  const waiting = await runtime.call({ name: 'store', arguments: input, principal: { id: 'ada' } });
  await runtime.approvals.approve(waiting.approvalId, { by: { id: 'ada' } });
  await runtime.resume(waiting.sessionId);
  const [record] = (await runtime.audit.list()).items;
  expect(record.status).toBe('ok');
  return { record, events };
}

describe('a field marked x-sensitive', () => {
  const flat = { pin: SECRET, name: 'Ada' };
  const list = { list: ['Ada', SECRET] };
  const inList = (schema) => ({ properties: { list: schema } });
  const DRAFT_7 = { $schema: 'http://json-schema.org/draft-07/schema#' };

  it.each([
    ['patternProperties', { patternProperties: { '^p': mark } }, flat],
    ['a pattern beside its property', { properties: { pin: {} }, patternProperties: { '^p': mark } }, flat],
    ['additionalProperties', { patternProperties: { '^n': {} }, additionalProperties: mark }, flat],
    ['unevaluatedProperties', { properties: { name: {} }, unevaluatedProperties: mark }, flat],
    ['if', { if: pin, then: { required: ['name'] } }, flat],
    ['then', { if: { required: ['name'] }, then: pin }, flat],
    ['else', { if: { required: ['other'] }, else: pin }, flat],
    ['not', { not: { ...pin, required: ['other'] } }, flat],
    ['a branch that does not match', { anyOf: [{ ...pin, required: ['other'] }, {}] }, flat],
    ['dependentSchemas', { dependentSchemas: { name: pin } }, flat],
    ['dependencies', { ...DRAFT_7, dependencies: { name: pin, pin: ['name'] } }, flat],
    ['$anchor', { properties: { pin: { $ref: '#p' } }, $defs: { a: { $anchor: 'p', ...mark } } }, flat],
    ['an anchor of draft 7', { ...DRAFT_7, allOf: [{ $ref: '#p' }], definitions: { a: { $id: '#p', ...pin } } }, flat],
    [
      'a pointer within a nested $id',
      { $ref: 'card', $defs: { p: {}, card: { $id: 'card', $ref: '#/$defs/p', $defs: { p: pin } } } },
      flat,
    ],
    ['$dynamicRef', { $dynamicRef: '#p', $defs: { a: { $dynamicAnchor: 'p', ...pin } } }, flat],
    ['$recursiveRef', { properties: { pin: mark, next: { $recursiveRef: '#' } } }, { next: flat }],
    ['a reference into an unknown keyword', { $ref: '#/components/card', components: { card: pin } }, flat],
    ['prefixItems', inList({ prefixItems: [{}, mark] }), list],
    ['items after prefixItems', inList({ prefixItems: [{}], items: mark }), list],
    ['a tuple of draft 7', { ...DRAFT_7, ...inList({ items: [{}, mark] }) }, list],
    ['additionalItems', { ...DRAFT_7, ...inList({ items: [{}], additionalItems: mark }) }, list],
    ['unevaluatedItems', inList({ prefixItems: [{}], unevaluatedItems: mark }), list],
    ['contains', inList({ contains: pin }), { list: [flat] }],
    ['contentSchema', { properties: { pin: { contentSchema: pin } } }, { ...flat, pin: `{"pin":"${SECRET}"}` }],
    [
      'additionalProperties, named like a member of Object',
      { properties: { name: {} }, additionalProperties: mark },
      { constructor: SECRET, name: 'Ada' },
    ],
  ])('is hidden under %s, and its neighbour is not', async (_, schema, input) => {
    const { record, events } = await observe(schema, input);
    expect(JSON.stringify([record, events])).not.toContain(SECRET);
    expect(JSON.stringify(record.input)).toContain(HIDDEN);
    expect(JSON.stringify(record.input)).toContain('Ada');
    expect(events.find(({ type }) => type === 'call.started').input).toEqual(record.input);
  });

  it('hides an object whose keys are marked', async () => {
    const { record } = await observe({ properties: { pins: { propertyNames: mark } } }, { pins: { [SECRET]: 1 } });
    expect(record.input).toEqual({ pins: HIDDEN });
  });

  it('is hidden in each of 10,000 rows, and where another field repeats it', async () => {
    const rows = Array.from({ length: 10_000 }, (_, i) => ({ pin: `pin-${i}.`, note: `was pin-${9999 - i}.` }));
    const { record } = await observe({ properties: { rows: { items: pin } } }, { rows }, () => 'done');
    expect(record.input).toEqual({ rows: rows.map(() => ({ pin: HIDDEN, note: `was ${HIDDEN}` })) });
  });

  it('leaves no character of a value in a text that repeats it, however the values overlap', async () => {
    const text = (minLength, maxLength) => fc.string({ unit: fc.constantFrom('a', 'b', 'é'), minLength, maxLength });
    const property = fc.asyncProperty(fc.array(text(3, 6), { minLength: 1 }), text(0, 40), async (pins, note) => {
      const { record } = await observe({ properties: { pins: mark } }, { pins, note });
      const isCovered = (at) => pins.some((one) => [...one].some((_, i) => i <= at && note.startsWith(one, at - i)));
      const expected = [...note].map((char, at) => (isCovered(at) ? '#' : char)).join('');
      expect(record.input.note.replace(/(\[hidden\])+/g, '#')).toBe(expected.replace(/#+/g, '#'));
    });
    await fc.assert(property, { numRuns: 200 });
  });
});

it.each([
  [
    'renames it',
    (card) => z.object({ card_no: card }).transform((given) => ({ cardNo: given.card_no })),
    { card_no: SECRET },
  ],
  [
    'renames it within its object',
    (card) => z.object({ card: z.object({ no: card }).transform(({ no }) => ({ number: no })) }),
    { card: { no: SECRET } },
  ],
])('a sensitive field stays hidden when a transform %s', async (_, schemaWith, args) => {
  const events = [];
  const tool = defineTool({ name: 'store', inputSchema: schemaWith(z.string().meta(mark)), handler: (given) => given });
  const runtime = createRuntime({ tools: [tool], onEvent: (event) => events.push(event) });
  expect((await runtime.call({ name: 'store', arguments: args })).content).toContain(SECRET);
  expect(JSON.stringify([events, await runtime.audit.list()])).not.toContain(SECRET);
});
