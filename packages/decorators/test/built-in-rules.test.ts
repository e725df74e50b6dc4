import { Param, schemaOf } from '@countersign/decorators';
import { describe, expect, it } from '@jest/globals';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { plainToInstance, Type } from 'class-transformer';
import * as cv from 'class-validator';
import fc from 'fast-check';
import { BUILT_INS } from '../src/model/built-in-rules.js';
import { dtoWith, fieldOf, jsonOf } from './reading.js';

type Factory = (...args: unknown[]) => PropertyDecorator;

/** Exports that hold no rule of their own. Each is covered where its behaviour is tested. */
const STRUCTURAL =
  /^(Allow|IsOptional|Validate(By|If|Nested|Promise)?|Validator(Constraint)?|Validation\w+|MetadataStorage)$/;
/** Rules that the type, or being required, says in full. */
const TYPE_ONLY = ['IsString', 'IsBoolean', 'IsDate', 'IsArray', 'IsObject', 'IsNumber', 'IsDefined', 'IsInstance'];

const ARGUMENTS: Record<string, unknown[]> = {
  ArrayContains: [['a']],
  ArrayNotContains: [['a']],
  ArrayMaxSize: [2],
  ArrayMinSize: [2],
  Contains: ['a.'],
  NotContains: ['a.'],
  Equals: ['a'],
  NotEquals: ['a'],
  IsIn: [['a', 'b']],
  IsNotIn: [['a', 'b']],
  IsEnum: [{ A: 'a' }],
  IsInstance: [Date],
  IsDivisibleBy: [3],
  Min: [2],
  Max: [2],
  MinDate: [new Date(0)],
  MaxDate: [() => new Date()],
  Length: [1, 2],
  MinLength: [2],
  MaxLength: [2],
  IsByteLength: [1, 4],
  Matches: [/^a+$/],
  IsHash: ['md5'],
  IsPostalCode: ['GB'],
  IsPassportNumber: ['GB'],
  IsIdentityCard: ['ES'],
};

const exported = (Reflect.get(cv, 'default') ?? cv) as Record<string, unknown>;
const names = Object.keys(exported).filter((name) => /^[A-Z]/.test(name) && typeof exported[name] === 'function');
const ruleNames = names.filter((name) => !STRUCTURAL.test(name));
const decoratorOf = (name: string): PropertyDecorator => (exported[name] as Factory)(...(ARGUMENTS[name] ?? []));
const dtoFor = (name: string): new () => object =>
  /^(Is)?Array/.test(name)
    ? dtoWith(Array, Param({ type: [String] }), decoratorOf(name))
    : dtoWith(String, decoratorOf(name));

describe('every decorator that class-validator exports', () => {
  it('has an entry, and no entry is for a rule that does not exist', () => {
    const storage = cv.getMetadataStorage();
    const stored = ruleNames.map(
      (name) => storage.getTargetValidationMetadatas(dtoWith(String, decoratorOf(name)), '', false, false)[0]!.name,
    );
    expect(ruleNames.length).toBeGreaterThan(100);
    expect(stored.toSorted()).toEqual([...BUILT_INS.keys()].toSorted());
  });

  it.each(ruleNames.filter((name) => !TYPE_ONLY.includes(name)))('%s is a keyword, a format or a sentence', (name) => {
    const { type, items, additionalProperties, ...said } = fieldOf(dtoFor(name), 'value');
    expect(type === 'integer' || Object.keys(said).length > 0).toBe(true);
    expect(said.description ?? '').not.toMatch(/\$|undefined|\[object|must pass the/i);
  });
});

it.each<[PropertyDecorator[], object]>([
  [[cv.Length(1, 9), cv.MaxLength(4), cv.IsNotEmpty()], { minLength: 1, maxLength: 4 }],
  [[cv.Matches(/^a/), cv.Matches('z$')], { pattern: '^a', allOf: [{ pattern: 'z$' }] }],
  [[cv.Matches(/^a/i)], { description: 'Must match /^a/i regular expression.' }],
  [[cv.IsEmail()], { format: 'email' }],
  [[cv.IsUUID('4')], { format: 'uuid', description: 'Must be a UUID ("4").' }],
  [[cv.IsUrl()], { description: 'Must be a URL address.' }],
  [[cv.IsPostalCode('GB')], { description: 'Must be a postal code ("GB").' }],
])('writes a rule on text (%#)', (decorators, keywords) => {
  expect(fieldOf(dtoWith(String, ...decorators), 'value')).toEqual({ type: 'string', ...keywords });
});

describe('seeded properties', () => {
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const text = fc.oneof(
    fc.string({ unit: fc.constantFrom('a', 'b', 'Z', '.', '1', '😀', '❤️', '\n'), maxLength: 4 }),
    fc.constant('a'),
  );
  // Ajv's multipleOf goes wrong from 1e21, where numbers print with an exponent.
  const numbers = fc.oneof(fc.integer({ min: -4, max: 7 }), fc.double({ noNaN: true, min: -1e15, max: 1e15 }));
  const pool = (type: unknown, values: fc.Arbitrary<unknown>, rules: string) => ({
    type,
    values,
    rules: rules.split(' '),
  });
  const pools = [
    pool(
      String,
      text,
      'Length MinLength MaxLength Matches Contains NotContains IsAlpha IsAlphanumeric IsIn IsNotIn Equals NotEquals IsNotEmpty IsAscii',
    ),
    pool(Number, numbers, 'IsInt IsNumber Min Max IsPositive IsNegative IsDivisibleBy IsLatitude IsLongitude'),
    pool(
      [String],
      fc.array(text, { maxLength: 3 }),
      'ArrayMinSize ArrayMaxSize ArrayNotEmpty ArrayUnique ArrayContains ArrayNotContains',
    ),
  ];
  const cases = fc.constantFrom(...pools).chain(({ type, values, rules }) =>
    fc.record({
      type: fc.constant(type),
      rules: fc.subarray(rules, { minLength: 1, maxLength: 3 }),
      optional: fc.boolean(),
      nested: fc.boolean(),
      sent: fc.array(
        fc.oneof(
          { weight: 8, arbitrary: fc.record({ value: values }) },
          {
            weight: 1,
            arbitrary: fc.record({ value: fc.jsonValue({ maxDepth: 1 }), extra: text }, { requiredKeys: [] }),
          },
        ),
        { minLength: 20, maxLength: 20 },
      ),
    }),
  );

  it('what a DTO accepts as sent fits its schema and passes class-validator, and nothing that fits is refused unsaid', () => {
    const seen = { accepted: 0, refused: 0 };
    const property = fc.property(cases, ({ type, rules, optional, nested, sent }) => {
      const Inner = dtoWith(
        undefined,
        Param({ type: type as never }),
        ...rules.map(decoratorOf),
        ...(optional ? [cv.IsOptional()] : []),
      );
      const Dto = nested
        ? dtoWith(
            Array,
            cv.ValidateNested({ each: true }),
            Type(() => Inner),
          )
        : Inner;
      const fits = ajv.compile(jsonOf(Dto));
      const isAllKeywords = fieldOf(Inner, 'value').description === undefined;
      // Null for an optional field is read as absent, so it is not accepted as sent.
      for (const one of sent.filter(({ value }) => value !== null)) {
        const json: unknown = JSON.parse(JSON.stringify(nested ? { value: [one] } : one));
        const accepted = 'value' in schemaOf(Dto)['~standard'].validate(json);
        seen[accepted ? 'accepted' : 'refused']++;
        if (accepted) expect([fits(json), cv.validateSync(plainToInstance(Dto, json as object))]).toEqual([true, []]);
        // class-validator does not count a variation selector, and prints tiny and huge numbers with an exponent.
        else if (isAllKeywords && !/\uFE0F|\de[+-]|\d{16}/.test(JSON.stringify(json))) expect(fits(json)).toBe(false);
      }
    });
    fc.assert(property, { seed: 20_261_225, numRuns: 250 });
    expect(Math.min(seen.accepted, seen.refused)).toBeGreaterThan(1000);
  });
});
