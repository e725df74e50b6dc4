import 'reflect-metadata';
import { describe, expect, it } from '@jest/globals';
import { defineTool, fromProviderCall, toolDefinitions, type JsonSchema } from '@countersign/core';
import { createArgumentReader, DEFAULT_LIMITS, providerProblems } from '@countersign/core/internal';
import { schemaOf } from '@countersign/decorators';
import { Type } from 'class-transformer';
import { ArrayUnique, IsIn, IsInt, IsOptional, IsString, IsUrl, Min, ValidateNested } from 'class-validator';
import fc from 'fast-check';
import { toStrictJsonSchema } from 'openai/lib/transform';
import { z } from 'zod';

const specsOf = (inputSchema: object) => [defineTool({ name: 'find', inputSchema: inputSchema as JsonSchema })];
const send = (schema: object) => toolDefinitions(specsOf(schema), 'openai-strict')[0]!.function;
const back = (schema: object, text: string) =>
  fromProviderCall(specsOf(schema), 'openai-strict', { name: 'find', arguments: text }).arguments;
const object = (properties: object, required: string[] = []) => ({ type: 'object', properties, required });
const text = { type: 'string' };

class Line {
  @IsString() sku!: string;
  @IsOptional() @IsInt() @Min(1) count?: number;
}

class Order {
  @ValidateNested({ each: true }) @Type(() => Line) lines!: Line[];
  @IsOptional() @IsUrl() link?: string;
  @IsOptional() @IsString({ each: true }) @ArrayUnique() tags?: string[];
  @IsIn(['post', 'courier']) via: string = 'post';
}

const Tree = z.object({
  name: z.string(),
  get children() {
    return z.array(Tree).optional().describe('Below.');
  },
});
const Step = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('set'), value: z.string().nullable() }),
  z.object({ kind: z.literal('get'), value: z.string().optional() }),
]);

describe("OpenAI's strict mode", () => {
  it.each<[string, object]>([
    ['no arguments', {}],
    ['a type map', { query: String, tags: [String], when: Date }],
    ['a DTO', schemaOf(Order)],
    ['formats and defaults', z.object({ to: z.email(), link: z.url().optional(), n: z.int().default(3) })],
    ['a null default', z.object({ note: z.string().nullable().default(null) })],
    ['recursion at the root', Tree],
    ['recursion below it', z.object({ a: Tree.describe('First.'), b: Tree.optional() })],
    ['a nested union', z.object({ steps: z.array(Step) })],
    ['a root union', z.union([z.object({ id: z.number() }), z.object({ email: z.string() })])],
    ['an intersection', z.object({ both: z.object({ a: z.string() }).and(z.object({ b: z.number().optional() })) })],
    ['a tuple', z.object({ at: z.tuple([z.number(), z.string()]) })],
    ['titled constants', object({ size: { type: 'string', oneOf: [{ const: 's', title: 'Small' }, { const: 'l' }] } })],
    [
      'one of two fields',
      object({ who: { ...object({ a: text, b: text }), oneOf: [{ required: ['a'] }, { required: ['b'] }] } }),
    ],
    [
      'a wrapped reference',
      { ...object({ a: { allOf: [{ $ref: '#/definitions/A' }], description: 'A.' } }), definitions: { A: text } },
    ],
  ])("takes %s, and OpenAI's own check changes nothing", (_, schema) => {
    const { strict, parameters } = send(schema);
    expect(strict).toBe(true);
    expect(toStrictJsonSchema(parameters)).toEqual(parameters);
  });

  it('says the rules that it leaves off', () => {
    const list = { type: 'array', items: { ...text, format: 'uri', pattern: '^(?!x)$&' }, uniqueItems: true };
    expect(send(object({ list }, ['list'])).parameters.properties).toEqual({
      list: {
        type: 'array',
        items: { ...text, description: 'Format: uri. Must match /^(?!x)$&/.' },
        description: 'Items must be unique.',
      },
    });
  });

  it.each<[string, object]>([
    ['labels takes keys of any name', object({ labels: { type: 'object', additionalProperties: text } })],
    ['meta takes keys of any name', object({ meta: { type: 'object' } })],
    ['the input takes keys of any name', { ...object({ a: text }), additionalProperties: true }],
    ['value takes any value', object({ value: {} })],
    ['owner may be null or left out', object({ owner: { type: ['string', 'null'] } })],
    ['a rule about "b"', { ...object({ a: text }), dependentRequired: { a: ['b'] } }],
    ['more than 10 levels', Array.from({ length: 11 }).reduce<object>((inner) => object({ inner }), text)],
    ['more than 1000 enum values', object({ n: { enum: Array.from({ length: 1001 }, (_, n) => n) } })],
    ['more than 120000 characters', object({ n: { enum: ['x'.repeat(120_000)] } })],
  ])('sends a tool whole and non-strict when: %s', (reason, schema) => {
    expect(send(schema)).toMatchObject({ strict: false, parameters: schema });
    expect(providerProblems(specsOf(schema), 'openai-strict')).toEqual([
      { tool: 'find', severity: 'note', message: expect.stringContaining(reason) },
    ]);
  });

  it.each([
    { type: 'object' },
    { anyOf: [object({ a: text }), { type: 'object' }] },
    { ...object({ a: text }), oneOf: [{ required: ['a'] }, { required: ['b'] }] },
  ])('never closes a root that takes keys which it does not list: %j', (schema) => {
    expect(send(schema).strict).toBe(false);
  });
});

describe('a strict call', () => {
  const schema = object({ id: { type: 'number' }, note: text }, ['id']);

  it('loses the nulls that stand for "left out", and no other', () => {
    expect(back(schema, '{"id":null, "note":null, "other":null}')).toBe('{"id":null,"other":null}');
    expect(back(Tree, '{"name":"a","children":[{"name":"b","children":null}]}')).toBe(
      '{"name":"a","children":[{"name":"b"}]}',
    );
    expect(
      back(z.object({ steps: z.array(Step) }), '{"steps":[{"kind":"set","value":null},{"kind":"get","value":null}]}'),
    ).toBe('{"steps":[{"kind":"set","value":null},{"kind":"get"}]}');
  });

  it('keeps its nulls when the tool went out non-strict', () => {
    expect(back(object({ note: text, any: {} }), '{"note":null}')).toBe('{"note":null}');
  });

  it('keeps every digit', () => {
    expect(back(schema, '{"id":12345678901234567890.10,"note":null}')).toBe('{"id":12345678901234567890.10}');
  });

  it.each([
    '{"id":1,"note":null,"note":"x"}',
    '{"id":1,"n\\u006fte":"x","note":null}',
    '{"id":1,"note":null',
    '{"id":1,"note":null}{"id":2}',
    '{"id":1,"note":null,}',
  ])('stays as it is, to be refused: %s', (sent) => {
    expect(back(schema, sent)).toBe(sent);
  });

  it('is passed on when it is too deep to walk', () => {
    const deep = `{"note":null,"id":${'['.repeat(50_000)}${']'.repeat(50_000)}}`;
    expect(back(schema, deep) === deep).toBe(true);
  });

  it('keeps any other JSON as it was', () => {
    fc.assert(
      fc.property(fc.jsonValue(), (id) => {
        expect(back(schema, JSON.stringify({ note: null, id }, null, 1))).toBe(JSON.stringify({ id }));
      }),
    );
  });
});

it('takes any value of a generated schema to the wire and back', async () => {
  interface Sample {
    schema: object;
    value: unknown;
    wire: unknown;
  }
  const leaf = (schema: object, value: unknown): Sample => ({ schema, value, wire: value });
  const { record } = fc.letrec<{ any: Sample; record: Sample }>((tie) => ({
    any: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(leaf(text, 'null'), leaf({ type: 'integer', minimum: 0 }, 7), leaf({ enum: ['a', 2] }, 2)),
      tie('record'),
      tie('any').map((s) => ({
        schema: { type: 'array', items: s.schema, uniqueItems: true },
        value: [s.value],
        wire: [s.wire],
      })),
      tie('any').map((s) => ({ ...s, schema: { anyOf: [{ type: 'boolean' }, s.schema], description: 'Either.' } })),
      tie('any').map((s) => ({ ...s, schema: { allOf: [s.schema] } })),
    ),
    record: fc
      .dictionary(
        fc.constantFrom('a', 'type', 'constructor', 'x-y', '$ref'),
        fc.tuple(tie('any'), fc.constantFrom('required', 'given', 'absent')),
        { minKeys: 1, maxKeys: 3 },
      )
      .map((members) => {
        const all = Object.entries(members).map(([key, [sample, presence]]) => ({ key, presence, ...sample }));
        const required = all.filter(({ presence }) => presence === 'required').map(({ key }) => key);
        return {
          schema: object(Object.fromEntries(all.map(({ key, schema }) => [key, schema])), required),
          value: Object.fromEntries(
            all.filter(({ presence }) => presence !== 'absent').map(({ key, value }) => [key, value]),
          ),
          wire: Object.fromEntries(all.map(({ key, presence, wire }) => [key, presence === 'absent' ? null : wire])),
        };
      }),
  }));
  const property = fc.asyncProperty(record, async ({ schema, value, wire }) => {
    const { strict, parameters } = send(schema);
    expect(strict).toBe(true);
    expect(JSON.stringify(toStrictJsonSchema(parameters))).toBe(JSON.stringify(parameters));
    const read = createArgumentReader({ json: parameters });
    expect(await read(JSON.stringify(wire), { limits: DEFAULT_LIMITS, repair: false })).toMatchObject({ ok: true });
    expect(back(schema, JSON.stringify(wire))).toBe(JSON.stringify(value));
  });
  await fc.assert(property, { numRuns: 60 });
});
