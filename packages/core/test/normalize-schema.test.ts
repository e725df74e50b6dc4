import { runInNewContext } from 'node:vm';
import { describe, expect, it } from '@jest/globals';
import { z } from 'zod';
import { defineTool, normalizeSchema, type SchemaSource } from '@countersign/core';
import { resolveSchema, SCHEMA } from '@countersign/core/internal';

const text = { type: 'string' };
const closed = (properties: object) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

describe('normalizeSchema', () => {
  it.each<[string, SchemaSource, object]>([
    ['String', String, text],
    ['Number', Number, { type: 'number' }],
    ['Boolean', Boolean, { type: 'boolean' }],
    ['Date', Date, { type: 'string', format: 'date-time' }],
    ['a list of lists', [[String]], { type: 'array', items: { type: 'array', items: text } }],
    ['an empty map', {}, closed({})],
    ['a nested map', { page: { after: String } }, closed({ page: closed({ after: text }) })],
    ['a field called type', { type: String }, closed({ type: text })],
    ['a field called properties', { properties: { a: String } }, closed({ properties: closed({ a: text }) })],
    ['a field called required', { required: [String] }, closed({ required: { type: 'array', items: text } })],
    ['a map from another realm', runInNewContext('({ query: String })'), closed({ query: text })],
  ])('reads %s as a type hint', (_, hint, schema) => {
    expect(normalizeSchema(hint)).toEqual(schema);
  });

  it.each([
    { type: 'object' },
    { type: 'object', properties: {} },
    { type: ['string', 'null'] },
    { $schema: 'http://json-schema.org/draft-07/schema#', definitions: { a: text }, $ref: '#/definitions/a' },
    { type: 'array', prefixItems: [text], items: false },
    { anyOf: [text, { const: 1 }] },
  ])('copies the JSON Schema %j unchanged', (schema) => {
    expect(normalizeSchema(schema)).toEqual(schema);
    expect(normalizeSchema(schema)).not.toBe(schema);
  });

  it("describes what a zod schema takes, and for a tool's output what it gives", () => {
    const schema = z.object({ query: z.string().max(9).describe('Words.'), limit: z.number().default(5) });
    expect(normalizeSchema(schema)).toMatchObject({
      properties: { query: { type: 'string', maxLength: 9, description: 'Words.' }, limit: { default: 5 } },
      required: ['query'],
    });
    const tool = defineTool({ name: 'search', inputSchema: {}, outputSchema: schema });
    expect(tool.outputSchema?.required).toEqual(['query', 'limit']);
  });

  it('asks a class for the schema that its decorators provide', () => {
    class Query {
      static [SCHEMA] = () => z.object({ query: z.string() });
    }
    expect(normalizeSchema(Query).properties).toEqual({ query: text });
  });

  it.each<[string, unknown, string]>([
    ['null', null, 'not a schema'],
    ['text', 'string', 'not a schema'],
    ['a map of type names', { query: 'string' }, 'not a schema'],
    ['an empty list', [], 'not a schema'],
    ['a list of two hints', [String, Number], 'not a type hint'],
    ['an unknown constructor', { page: { seen: Map } }, 'The field "page.seen" is not a type hint'],
    ['a map with a stray value', { query: String, limit: 5 }, 'The field "limit" is not a type hint'],
    ['a mix of both notations', { type: 'object', properties: { query: String } }, 'not a mix'],
    ['an unknown type', { type: 'dict' }, '"dict" is not a JSON Schema type'],
    ['a bare class', class Bare {}, 'Bare has no @Param fields'],
    ['a schema with no JSON form', z.object({ id: z.bigint() }), 'cannot be written as JSON Schema'],
    ['a library with no JSON Schema', { '~standard': { version: 1, vendor: 'old' } }, 'does not export JSON Schema'],
  ])('refuses %s with a TypeError', (_, source, message) => {
    expect(() => normalizeSchema(source as SchemaSource)).toThrow(TypeError);
    expect(() => normalizeSchema(source as SchemaSource)).toThrow(message);
  });
});

it('hands over a Date wherever a type map has one', () => {
  const { convert } = resolveSchema({ stays: [{ from: Date, room: String }] }, 'input');
  const time = '2027-02-03T04:05:06Z';
  expect(convert!({ stays: [{ from: time, room: time }] })).toEqual({
    value: { stays: [{ from: new Date(time), room: time }] },
  });
});

it("gives a tool's union of objects an object root, and refuses any other union", () => {
  const define = (other: z.ZodType) =>
    defineTool({ name: 'pay', inputSchema: z.union([z.object({ iban: z.string() }), other]) });
  expect(define(z.object({ card: z.string() })).inputSchema.type).toBe('object');
  expect(() => define(z.string())).toThrow('input must be an object');
});
