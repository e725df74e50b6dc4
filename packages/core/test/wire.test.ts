import { describe, expect, it } from '@jest/globals';
import { defineTool, ToolNameConflictError, type JsonSchema } from '@countersign/core';
import { wireArguments, wireName, wireTools } from '@countersign/core/internal';
import fc from 'fast-check';
import { wireSchema } from '../src/wire/wire-schema.js';

const ACCEPTED = /^[A-Za-z_][A-Za-z0-9_-]{0,63}$/;
const tool = (name: string) => defineTool({ name, inputSchema: {} });

describe('wire names', () => {
  it('leaves alone a name that every provider accepts', () => {
    for (const name of ['stock_count', '_a-B9', 'x'.repeat(64)]) expect(wireName(name)).toBe(name);
  });

  it('gives any text an accepted name of its own, even text that is a wire name', () => {
    const text = fc.oneof(fc.string({ unit: 'binary', maxLength: 200 }), fc.stringMatching(/^[a1._-]{0,130}$/));
    fc.assert(
      fc.property(fc.array(text), (texts) => {
        const names = new Set([...texts, ...texts.map(wireName)]);
        const wire = new Set([...names].map(wireName));
        expect(wire.size).toBe(names.size);
        for (const name of wire) expect(name).toMatch(ACCEPTED);
      }),
    );
  });

  it('maps wire names back, and passes on a name that matches no tool', () => {
    const names = ['stock.count', 'stock_count', '9lives', `${'n'.repeat(69)}a`, `${'n'.repeat(69)}b`];
    const { definitions, nameOf } = wireTools(names.map(tool));
    expect(definitions.map(({ name }) => nameOf(name))).toEqual(names);
    expect(nameOf('constructor')).toBe('constructor');
  });

  it('refuses two tools with one wire name', () => {
    expect(() => wireTools([tool('a.b'), tool('a.b')])).toThrow(ToolNameConflictError);
  });
});

describe('wire arguments', () => {
  it.each(['{"sku": "A', '[1]', 'null', '7', '"text"'])('quotes %s inside an object', (text) => {
    expect(wireArguments(text)).toEqual({ _raw: text });
  });

  it('sends an object as it is, and no text as an empty object', () => {
    expect([wireArguments('{"a":[1]}'), wireArguments(' ')]).toEqual([{ a: [1] }, {}]);
  });

  it('sends arguments too deep to encode as short text', () => {
    const deep = `${'{"a":'.repeat(50_000)}1${'}'.repeat(50_000)}`;
    expect(JSON.stringify(wireArguments(deep)).length).toBeLessThan(3000);
  });
});

describe('wire schemas', () => {
  it('drops $schema and x-* keywords at every level, and keeps data that looks like them', () => {
    const data = { 'x-kept': 1, $schema: 'kept' };
    const schema = (extra: object): JsonSchema => ({
      ...extra,
      type: 'object',
      properties: {
        'x-request-id': { type: 'string', ...extra },
        $schema: { anyOf: [{ const: data, ...extra }, true], default: data },
        list: { type: 'array', items: { enum: [data], ...extra } },
      },
      dependentRequired: { list: ['x-request-id'] },
      $defs: { 'x-node': { additionalProperties: { ...extra } } },
      additionalProperties: { $ref: '#/$defs/x-node' },
    });
    expect(wireSchema(schema({ $schema: 'draft', 'x-note': 1 }))).toEqual(schema({}));
  });
});
