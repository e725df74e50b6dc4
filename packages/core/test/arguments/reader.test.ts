import { readFileSync } from 'node:fs';
import { describe, expect, it } from '@jest/globals';
import { createArgumentReader, createValueChecker, joinIssues } from '@countersign/core/internal';
import type { JsonSchema } from '../../src/json.js';
import { DEFAULT_LIMITS } from '../../src/limits.js';
import { outcomeOf, read, readField, REPAIRING, STRICT } from './read.js';

type Case = { name: string; schema: JsonSchema; text: string; input?: object; refused?: true; mentions?: string[] };
const cases = JSON.parse(readFileSync(new URL('./cases.json', import.meta.url), 'utf8')) as Case[];

const integer = { type: 'integer' };
const string = { type: 'string' };
const anything = { type: 'object' };
const listOf = (items: object) => ({ type: 'array', items });
const closed = (properties: Record<string, object>, required = Object.keys(properties)) =>
  ({ type: 'object', properties, required, additionalProperties: false }) as JsonSchema;
const shape = {
  oneOf: [closed({ kind: { const: 'box' }, size: integer }), closed({ kind: { const: 'tag' }, size: string })],
};

describe('the rules by example', () => {
  it.each(cases.filter(({ refused }) => !refused))('accepts: $name', ({ schema, text, input }) => {
    expect(outcomeOf(read(schema, text))).toEqual(input);
  });

  it.each(cases.filter(({ refused }) => refused))('refuses: $name', ({ schema, text, mentions = [] }) => {
    const result = read(schema, text);
    expect(result.ok).toBe(false);
    for (const word of mentions) expect(joinIssues(result.ok ? [] : result.issues)).toContain(word);
  });
});

describe('repairs', () => {
  it.each<[string, object, string, unknown]>([
    ['allOf', { allOf: [{ minimum: 1 }, integer] }, '"2"', 2],
    ['a nullable union', { anyOf: [listOf(integer), { type: 'null' }] }, '"[\\"1\\"]"', [1]],
    ['nested arrays', listOf(listOf(integer)), '[["1"],"[2]"]', [[1], [2]]],
    [
      'a tagged union',
      listOf(shape),
      '[{"kind":"box","size":"1"},{"kind":"TAG","size":1}]',
      [
        { kind: 'box', size: 1 },
        { kind: 'tag', size: '1' },
      ],
    ],
    ['a record', { additionalProperties: integer }, '{"a":"1"}', { a: 1 }],
    ['a draft 7 tuple', { items: [integer, string] }, '["1",2]', [1, '2']],
    [
      'a condition',
      { if: { required: ['a'] }, then: { properties: { b: integer } } },
      '{"a":1,"b":"2"}',
      { a: 1, b: 2 },
    ],
    ['a numeric enum', { enum: [1, 2] }, '"2"', 2],
    ['a long id inside decoded text', listOf(string), '"[9100000000000000007]"', ['9100000000000000007']],
    [
      'a long id that only the string branch holds',
      { anyOf: [integer, string] },
      '9100000000000000007',
      '9100000000000000007',
    ],
  ])('reach through %s', (_, schema, text, v) => {
    expect(readField(schema, text)).toEqual({ v });
  });

  it('follow a recursive $ref, and are listed by path', () => {
    const tree = closed({ n: integer, kids: listOf({ $ref: '#' }) }, ['n']);
    expect(read(tree, '{"n":1,"kids":[{"n":"2","kids":null}]}')).toMatchObject({
      arguments: { n: 1, kids: [{ n: 2 }] },
      repairs: [{ path: 'kids[0].n' }, { path: 'kids[0].kids' }],
    });
  });

  it('keep the digits of decoded text that a second rule repairs again', () => {
    const v = { allOf: [{ properties: { a: { type: 'array' } } }, { properties: { a: listOf(string) } }] };
    expect(readField(v, '{"a":"[4,7]","b":1.0}')).toEqual({ v: { a: ['4', '7'], b: 1 } });
  });

  it('are not made when two readings are as good', () => {
    expect(readField({ anyOf: [{ const: 'mb' }, { const: 'MB' }] }, '"Mb"')).toBe(
      'v: must be one of "mb", "MB"; letter case matters',
    );
  });

  it.each(['1.0', '1.10', '1e3'])('do not respell %s for a string field', (text) => {
    expect(readField(string, text)).toBe('v: must be a string, not a number');
  });

  it('hold decoded text to the limits and to the rules for keys', () => {
    const inside = (text: string) => readField({ type: ['object', 'array'] }, JSON.stringify(text));
    expect(inside('{"a":1,"a":2}')).toContain('v.a is given twice');
    expect(inside('{"__proto__":{}}')).toContain('__proto__');
    expect(inside('['.repeat(64) + ']'.repeat(64))).toContain('deeper than 64');
    expect(inside('[1,2')).toContain('cut off');
  });

  it('never grow the arguments past the limit', () => {
    const options = { limits: { ...DEFAULT_LIMITS, argumentBytes: 8 }, repair: true };
    expect(outcomeOf(read(closed({ a: string }), '{"a":12}', options))).toContain('larger than 8 bytes');
  });

  it.each(['', 'null', '```json\n{}\n```', '"{}"', '{"a":"1"}', '{"a":null}'])('are all off for %j', (text) => {
    expect(read(closed({ a: integer }, []), text).ok).toBe(true);
    expect(read(closed({ a: integer }, []), text, STRICT).ok).toBe(false);
  });

  it('are not needed for a byte-order mark', () => {
    expect(read(anything, '\ufeff {}\n', STRICT)).toMatchObject({ ok: true, repairs: [] });
  });
});

describe('numbers', () => {
  it.each(['1e308', '9007199254740992', '0.30000000000000004', '0.12345678901234567', '5e-324', '1.50', '2.0'])(
    'accepts %s',
    (text) => {
      expect(readField({}, text)).toEqual({ v: Number(text) });
      expect(readField({ type: 'number' }, `"${text}"`)).toEqual({ v: Number(text) });
    },
  );

  it.each(['9007199254740993', '1234567890123456800', '1e999', '-1e999', '1e-999', '1.00000000000000000001'])(
    'never rounds %s',
    (text) => {
      expect(readField({}, `[${text}]`)).toMatch(/^v\[0\]: .*rounded/);
      expect(readField({ type: 'number' }, text)).toContain('rounded');
      expect(readField({ type: 'number' }, `"${text}"`)).toContain('rounded');
    },
  );

  it('judges multipleOf in decimal', () => {
    expect(readField({ multipleOf: 0.01 }, '19.99')).toEqual({ v: 19.99 });
    expect(readField({ multipleOf: 0.01 }, '19.995')).toBe('v: must be a multiple of 0.01');
  });
});

describe('refusals', () => {
  it.each<[string, string]>(
    [
      [JSON.stringify({ v: 'é'.repeat(600_000) }), 'larger than 1048576 bytes'],
      [`{"v":${'['.repeat(1e4)}${']'.repeat(1e4)}}`, 'deeper than 64 levels'],
      [`{${Array.from({ length: 10_001 }, (_, i) => `"k${i}":1`).join()}}`, 'more than 10000 keys'],
      ['{"a":[{"\\u005f_proto__":1}]}', 'a[0].__proto__: is not allowed'],
      ['{"a":[0,{"b":9100000000000000007,"\\u0062":9100000000000000008}]}', 'a[1].b: is given twice'],
      ["{'a':1}", 'not valid JSON'],
      ['{"a":tru', 'cut off'],
    ].map(([text, message]) => [message, text] as [string, string]),
  )('says "%s"', (message, text) => {
    expect(outcomeOf(read(anything, text))).toContain(message);
  });

  it('lets a key repeat with an equal value', () => {
    expect(outcomeOf(read(anything, '{"a":{"x":1,"y":2},"a":{"y":2,"x":1}}'))).toEqual({ a: { x: 1, y: 2 } });
  });

  it.each<[object, string, string]>([
    [shape, '{"kind":"box","size":true}', 'v.size: must be an integer, not a boolean'],
    [shape, '{"kind":"bag","size":1}', 'v.kind: must be one of "box", "tag"'],
    [shape, '7', 'v: must be an object, not a number'],
    [{ anyOf: [{ ...integer, minimum: 1 }, { type: 'null' }] }, '"0"', 'v: must be at least 1'],
    [{ anyOf: [{ required: ['id'] }, { required: ['email'] }] }, '{}', 'v: must have id, or email'],
    [integer, '"١٢"', 'v: must be an integer; write it with the digits 0-9'],
    [{ uniqueItems: true }, '[{"valueOf":1},{"valueOf":1}]', 'v: must not hold the same item twice'],
    [{ enum: [{ a: 1 }] }, '{"valueOf":1}', 'v: must be {"a":1}'],
    [{ dependencies: { a: ['b'] } }, '{"a":1}', 'v.b: is required when a is given'],
    [{ required: ['toString'] }, '{}', 'v.toString: is required'],
  ])('gives one useful issue for %j and %s', (schema, text, issue) => {
    expect(readField(schema, text)).toBe(issue);
  });

  it('quotes no value, and caps keys and the number of issues', () => {
    const schema = closed({ a: integer, b: { enum: ['x'] }, c: { pattern: '^x' }, d: listOf(integer) });
    const sent = { a: 'hunter2', b: 'hunter2', c: 'hunter2', ['k'.repeat(999)]: 1, d: Array(5000).fill('hunter2') };
    const issues = String(outcomeOf(read(schema, JSON.stringify(sent))));
    expect(issues).not.toMatch(/hunter2|k{65}/);
    expect(issues.split('\n')).toHaveLength(100);
    expect(outcomeOf(read(schema, '{"a":hunter2}'))).not.toContain('hunter2');
  });

  it('finishes on a recursive union that has no tag', () => {
    const schema = { anyOf: ['a', 'b', 'n'].map((key) => closed({ next: { $ref: '#' }, [key]: integer }, [])) };
    const nested = (n: string) => `${'{"next":'.repeat(60)}{"n":"${n}"}${'}'.repeat(60)}`;
    expect(read(schema, nested('1')).ok).toBe(true);
    expect(read(schema, nested('x')).ok).toBe(false);
  });

  it('finishes on a recursive tagged union at the depth limit', () => {
    const branch = (kind: string) => closed({ next: { $ref: '#' }, n: integer, kind: { const: kind } }, ['kind']);
    const nested = (n: string) => `${'{"kind":"C","next":'.repeat(60)}{"kind":"c","n":"${n}"}${'}'.repeat(60)}`;
    const schema = { oneOf: ['a', 'b', 'c'].map(branch) };
    expect(read(schema, nested('1')).ok).toBe(true);
    expect(outcomeOf(read(schema, nested('x')))).toMatch(/^(next\.){60}n: must be an integer, not a string$/);
  });
});

describe('schemas', () => {
  it('tolerates unknown formats and keywords, loose patterns and $async', () => {
    const v = { ...string, format: 'sku', 'x-sensitive': true, pattern: '^a\\_\\-$', $async: true };
    expect(readField(v, '"a_-"', { $async: true })).toEqual({ v: 'a_-' });
    expect(readField(v, '"b"', { $async: true })).toContain('must match the pattern');
  });

  it('reads draft 7, and keeps schemas with one $id apart', () => {
    const rest = (n: object) => ({
      $schema: 'http://json-schema.org/draft-07/schema#',
      $id: 'urn:x:y',
      definitions: { n },
    });
    const v = { items: [{ $ref: 'urn:x:y#/definitions/n' }], additionalItems: false };
    expect(readField(v, '["1"]', rest(integer))).toEqual({ v: [1] });
    expect(readField(v, '["1"]', rest(string))).toEqual({ v: ['1'] });
    expect(readField(v, '[1,2]', rest(integer))).toBe('v: must have at most 1 item');
  });

  it.each<[object, RegExp]>([
    [{ $ref: 'https://example.invalid/a.json' }, /never fetched/],
    [{ $ref: '#/properties/v' }, /leads back to itself/],
    [{ pattern: '(' }, /regular expression/],
    [{ type: 'text' }, /text/],
    [{ required: true }, /required/],
    [{ properties: { a: 'string' } }, /"a" must hold a schema/],
  ])('throws a TypeError for %j', (v, message) => {
    expect(() => readField(v, '1')).toThrow(TypeError);
    expect(() => readField(v, '1')).toThrow(message);
  });

  it('injects no default, and gives the handler its own copy', () => {
    const reader = createArgumentReader({ json: closed({ a: anything, b: { default: 1 } }, []) });
    const result = reader('{"a":{}}', REPAIRING) as { arguments: { a: object }; input: { a: object } };
    expect(result.input).toEqual({ a: {} });
    expect(result.input.a).not.toBe(result.arguments.a);
  });

  it('checks a value without repairing it', () => {
    const check = createValueChecker(listOf(integer));
    expect(check([1])).toEqual([]);
    expect(check([1, '2'])).toMatchObject([{ path: '[1]' }]);
  });
});
