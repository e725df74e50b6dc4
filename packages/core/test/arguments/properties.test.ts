import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { argumentsText, createArgumentReader, createValueChecker, sameArguments } from '@countersign/core/internal';
import type { ReadResult } from '../../src/arguments/types.js';
import type { JsonSchema, JsonValue } from '../../src/json.js';
import { DEFAULT_LIMITS } from '../../src/limits.js';
import { REPAIRING, STRICT } from './read.js';

const runs = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 100) };

// Few keys and values, so that schemas and arguments often meet.
const key = fc.constantFrom('a', 'b', 'constructor', 'valueOf');
const few = { maxLength: 3, minLength: 1 };

const schemas = fc
  .letrec<{ rule: object }>((tie) => ({
    rule: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom<object>(
        ...['string', 'integer', 'number', 'boolean', 'null', 'object', ['integer', 'string']].map((type) => ({
          type,
        })),
        {},
        { enum: ['x', 'Y', 1, { a: 1 }] },
        { const: 'x' },
        { type: 'string', format: 'date' },
        { type: 'number', minimum: 1, multipleOf: 0.5 },
        { type: 'array', items: { $ref: '#/$defs/v' } },
      ),
      fc.record({ type: fc.constant('array'), items: tie('rule'), uniqueItems: fc.boolean() }),
      fc.record(
        {
          type: fc.constant('object'),
          properties: fc.dictionary(key, tie('rule')),
          required: fc.uniqueArray(key, { maxLength: 1 }),
          additionalProperties: fc.oneof(fc.boolean(), tie('rule')),
          unevaluatedProperties: fc.boolean(),
        },
        { requiredKeys: ['properties'] },
      ),
      ...['anyOf', 'oneOf', 'allOf', 'prefixItems'].map((name) => fc.record({ [name]: fc.array(tie('rule'), few) })),
      fc.record({ if: tie('rule'), then: tie('rule'), not: tie('rule') }, { requiredKeys: ['if'] }),
    ),
  }))
  .rule.map((v): JsonSchema => ({ type: 'object', properties: { v: { $ref: '#/$defs/v' } }, $defs: { v } }));

const { json } = fc.letrec<{ json: string }>((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(
      ...'0 -0 1 1.0 2.5 1e20 1e999 9100000000000000007 true null "" "x" "X" "y" "2027-03-01"'.split(' '),
    ),
    tie('json').map((text) => JSON.stringify(text)),
    fc.array(tie('json'), { maxLength: 3 }).map((items) => `[${items.join()}]`),
    fc.array(fc.tuple(key, tie('json')), few).map((pairs) => `{${pairs.map(([k, v]) => `"${k}":${v}`).join()}}`),
  ),
}));
const sound = json.map((v) => `{"v":${v}}`);
const splinter = fc.constantFrom('', '"', '\\', '{', ']', ',', ':', '```', '-', '\ud800', '"__proto__":{"admin":1},');
const damaged = fc
  .tuple(sound, fc.nat(40), fc.nat(3), fc.oneof(splinter, fc.string({ unit: 'binary' })))
  .map(([text, at, cut, insert]) => text.slice(0, at) + insert + text.slice(at + cut));

type Read = (text: string, options?: typeof STRICT) => ReadResult;

function forAll(texts: fc.Arbitrary<string>, check: (text: string, read: Read, schema: JsonSchema) => void): void {
  const property = fc.property(schemas, fc.array(texts, { minLength: 20, maxLength: 20 }), (schema, batch) => {
    const reader = createArgumentReader({ json: schema });
    for (const text of batch) check(text, (sent, options = REPAIRING) => reader(sent, options) as ReadResult, schema);
  });
  fc.assert(property, runs);
}

describe('for any schema', () => {
  it('a repair never changes a valid value', () => {
    forAll(sound, (text, read) => {
      const strict = read(text, STRICT);
      if (strict.ok) expect(read(text)).toEqual(strict);
      else expect(read(text)).not.toMatchObject({ repairs: [] });
    });
  });

  it('repaired arguments, read again with repairs off, give an equal input', () => {
    forAll(sound, (text, read, schema) => {
      const first = read(text);
      if (!first.ok) return;
      const again = read(JSON.stringify(first.arguments), STRICT);
      expect(again.ok && JSON.stringify(again.input)).toBe(JSON.stringify(first.input));
      expect(createValueChecker(schema)(first.input as JsonValue)).toEqual([]);
    });
  });

  it('no text throws, is refused without a reason, or touches a prototype', () => {
    const before = Object.getOwnPropertyDescriptors(Object.prototype);
    forAll(fc.oneof(damaged, sound, json), (text, read) => {
      const result = read(text);
      if (result.ok) expect(JSON.stringify(result.input)).not.toMatch(/[{,]"__proto__":/);
      else expect(result.issues.length).toBeGreaterThan(0);
    });
    expect(Object.keys(Object.getOwnPropertyDescriptors(Object.prototype))).toEqual(Object.keys(before));
  });
});

it('a parsed value is logged as the same arguments as its JSON text', () => {
  const property = fc.property(fc.dictionary(fc.string(), fc.jsonValue()), (value) => {
    const logged = argumentsText(value, DEFAULT_LIMITS);
    if ('text' in logged) expect(sameArguments(logged.text, JSON.stringify(value, null, 2))).toBe(true);
    else expect(logged.problem).toContain('rounded');
  });
  fc.assert(property, runs);
});
