import { Param, schemaOf } from '@countersign/decorators';
import { describe, expect, it, jest } from '@jest/globals';
import { Exclude, Expose, plainToInstance, Transform, Type } from 'class-transformer';
import * as cv from 'class-validator';
import fc from 'fast-check';
import { settingsOf } from '../src/model/settings.js';
import type { Class } from '../src/model/types.js';
import { planOf } from '../src/validation/plan.js';
import { validate, validateInFull } from '../src/validation/validate.js';
import { dtoWith, issuesOf, read } from './reading.js';

const SEED = 20_270_131;
const RUNS = 800;
const SETTINGS = settingsOf();

// Many of the generated classes leave something to guess.
jest.spyOn(process, 'emitWarning').mockImplementation(() => undefined);

class Box {
  @cv.IsInt() @cv.Min(1) size!: number;
  @cv.IsOptional() @cv.IsString() label?: string;
}
class Crate extends Box {
  @cv.IsBoolean() sealed: boolean = true;
  @cv.IsOptional() @cv.ValidateNested() @Type(() => Crate) inner?: Crate;
}
const box = { size: 1 };
const nested = (type: Class): PropertyDecorator[] => [cv.IsDefined(), cv.ValidateNested(), Type(() => type)];
const custom = (name: string, test: (value: unknown) => boolean | Promise<boolean>): PropertyDecorator =>
  cv.ValidateBy({ name, validator: { validate: test } });

/** A field's type and decorators, a value that they accept, and values of the right type that they refuse. */
type Kind = [design: unknown, decorators: PropertyDecorator[], good: unknown, ...bad: unknown[]];

const PLANNED: Kind[] = [
  [String, [cv.IsString(), cv.Length(1, 3)], 'a😀c', '', 'abcd'],
  [String, [cv.IsEmail()], 'ada@example.com', 'ada@'],
  [String, [cv.Matches(/^a+$/g)], 'aa', 'ab'],
  [Object, [cv.IsIn(['a', 1])], 1, 'b', 2],
  [Number, [cv.IsInt(), cv.Min(0), cv.Max(9)], 0, -1, 10, 1.5],
  [Number, [cv.IsNumber({ maxDecimalPlaces: 1 })], 1.5, 1.55],
  [Boolean, [cv.IsBoolean(), cv.Equals(false)], false, true],
  [Date, [Type(() => Date), cv.IsDate(), cv.MinDate(new Date(0))], '2027-01-31T09:00:00Z', '1960-01-01'],
  [Object, [cv.IsObject(), cv.IsNotEmptyObject()], { a: [1] }, {}],
  [Array, [cv.IsArray(), cv.ArrayUnique(), cv.MaxLength(1, { each: true })], ['a', 'b'], ['a', 'a'], ['a', 'bc']],
  [Set, [Type(() => String), cv.MaxLength(1, { each: true })], ['a', 'a'], ['a', 'bc']],
  [Box, nested(Box), box, { size: 0 }, { size: 1, lid: 1 }],
  [Crate, nested(Crate), { size: 1, inner: { size: 2, sealed: false } }, { size: 1, inner: { size: 0 } }],
  [Array, [cv.ArrayMaxSize(2), ...nested(Box)], [box, box], [box, { size: 0 }], [box, box, box]],
  [Map, nested(Box), { a: box, b: { size: 2 } }, { a: box, b: { size: 0 } }],
];
const UNPLANNED: Record<string, Kind> = {
  'a custom rule': [String, [cv.IsString(), custom('known', (value) => value === 'a')], 'a', 'b'],
  'an async rule': [String, [cv.IsString(), custom('known', async (value) => value === 'a')], 'a', 'b'],
  '@Transform': [Number, [Transform(({ value }) => value && value * 2), cv.Max(4)], 2, 3],
  groups: [Number, [cv.Min(1, { groups: ['admin'] })], 1, 0],
  "a rule's condition": [Number, [cv.IsInt(), cv.Min(5, { validateIf: (_, value) => value !== 1 })], 1, 2],
};
const ODD = [null, undefined, '', '1', 0, NaN, true, [], [null], [[]], {}, { size: '1' }, { a: null }];

const fieldCase = fc.record({
  kind: fc.oneof(
    { weight: 9, arbitrary: fc.constantFrom(...PLANNED) },
    { weight: 1, arbitrary: fc.constantFrom(...Object.values(UNPLANNED)) },
  ),
  presence: fc.constantFrom('required', 'optional', 'nullable', 'default'),
  sends: fc.constantFrom('good', 'good', 'good', 'good', 'good', 'bad', 'nothing', 'odd'),
  pick: fc.nat(),
});
type FieldCase = typeof fieldCase extends fc.Arbitrary<infer Case> ? Case : never;

function make(fields: FieldCase[]): { type: Class; json: Record<string, unknown> } {
  const initial: Record<string, unknown> = {};
  const json: Record<string, unknown> = {};
  class Dto {
    constructor() {
      Object.assign(this, initial);
    }
  }
  fields.forEach(({ kind: [design, decorators, good, ...bad], presence, sends, pick }, index) => {
    const name = `field${index}`;
    const extra = { optional: [cv.IsOptional()], nullable: [cv.ValidateIf((_, value) => value !== null)] };
    Reflect.defineMetadata('design:type', design, Dto.prototype, name);
    for (const decorate of [...decorators, ...(extra[presence as 'optional'] ?? [])]) decorate(Dto.prototype, name);
    initial[name] = presence === 'default' && design !== Date && typeof good !== 'object' ? good : undefined;
    if (sends !== 'nothing') json[name] = { good, bad: bad[pick % bad.length], odd: ODD[pick % ODD.length] }[sends];
  });
  return { type: Dto, json };
}

describe('the plan', () => {
  it('agrees with the general path and with stock class-validator on generated classes', async () => {
    const seen = { planned: 0, general: 0, refused: 0 };
    const agrees = async (fields: FieldCase[]): Promise<void> => {
      const { type, json } = make(fields);
      const full = await validateInFull(type, SETTINGS, json);
      expect(await validate(type, SETTINGS, json)).toStrictEqual(full);
      const plan = planOf(type, SETTINGS);
      expect(plan !== undefined).toBe(fields.every(({ kind }) => PLANNED.includes(kind)));
      if (plan) expect(plan(json)).toStrictEqual(full.issues ? undefined : full.value);
      seen[full.issues ? 'refused' : plan ? 'planned' : 'general']++;

      const options = { whitelist: true, forbidNonWhitelisted: true };
      if (!full.issues) expect(await cv.validate(full.value, options)).toEqual([]);
      // Stock converts values of the wrong type, and keeps a null where we see an absent field.
      if (fields.some(({ sends }) => sends === 'odd')) return;
      const stock = plainToInstance(type, json);
      expect((await cv.validate(stock, options)).length > 0).toBe(full.issues !== undefined);
      if (!full.issues) expect(full.value).toEqual(stock);
    };
    const fields = fc.array(fieldCase, { minLength: 1, maxLength: 4 });
    await fc.assert(fc.asyncProperty(fields, agrees), { seed: SEED, numRuns: RUNS });
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(30);
  }, 120_000);

  class Renamed {
    @Expose({ name: 'sent_as' }) @cv.IsString() held!: string;
  }
  class Hidden {
    @Exclude() @cv.IsString() role: string = 'guest';
  }
  class Derived extends Box {
    @cv.Max(4) get double(): number {
      return this.size * 2;
    }
  }
  class WithSetter {
    @cv.IsString() set name(_: string) {}
  }
  class Conditional extends Box {
    @cv.ValidateIf(({ size }: Box) => size > 1) @cv.IsString() reason?: string;
  }
  const discriminator = { property: 'kind', subTypes: [{ name: 'box', value: Box }] };

  it.each<[string, Class]>([
    ['@Expose', Renamed],
    ['@Exclude', Hidden],
    ['a getter', Derived],
    ['a setter', WithSetter],
    ['@ValidateIf on another field', Conditional],
    [
      'a discriminator',
      dtoWith(
        Array,
        cv.ValidateNested(),
        Type(() => Box, { discriminator }),
      ),
    ],
    ['such a feature in a nested class', dtoWith(Derived, Param())],
  ])('leaves a class with %s to the general path', (_, type) => {
    expect(planOf(type, SETTINGS)).toBeUndefined();
  });

  it('draws the line of nesting where the general path does', async () => {
    const verdicts = new Set<boolean>();
    let json: object = box;
    for (let depth = 0; depth < 260; depth++, json = { size: 1, inner: json }) {
      if (depth < 250) continue;
      const { issues } = await validateInFull(Crate, SETTINGS, json);
      expect(planOf(Crate, SETTINGS)!(json) === undefined).toBe(issues !== undefined);
      verdicts.add(issues === undefined);
    }
    expect(verdicts.size).toBe(2);
  });

  it('takes no inherited value for a field', async () => {
    expect(await issuesOf(Box, Object.create(box))).toEqual(['size: is required']);
    const hidden: object = Object.create(Object.defineProperty({}, 'label', { value: 'inherited' }));
    expect(await read(Box, Object.assign(hidden, box))).toEqual(box);
  });

  it('runs a custom rule once for invalid input', async () => {
    const test = jest.fn(() => false);
    expect(await issuesOf(dtoWith(String, custom('known', test)), { value: 'a' })).toHaveLength(1);
    expect(test).toHaveBeenCalledTimes(1);
  });

  it.each([false, true])('waits for an async rule that bears a built-in name (marked: %s)', async (async) => {
    const validator = { validate: async (value: unknown) => value === 'a' };
    const Dto = dtoWith(String, cv.ValidateBy({ name: 'isEmail', async, validator }));
    expect(await issuesOf(Dto, { value: 'b' })).toHaveLength(1);
    expect(await read(Dto, { value: 'a' })).toEqual({ value: 'a' });
  });

  it('enforces a rule that is added after the first call, also to the parent of a nested class', async () => {
    class Base {}
    class Item extends Base {
      @Param() count!: number;
    }
    const Dto = dtoWith(Item, Param());
    schemaOf(Dto);
    expect(await issuesOf(Dto, { value: { count: 9 } })).toEqual([]);
    cv.Max(5)(Base.prototype, 'count');
    expect(await issuesOf(Dto, { value: { count: 9 } })).toEqual(['value.count: must not be greater than 5']);
    custom('even', (count) => Number(count) % 2 === 0)(Base.prototype, 'count');
    expect(await issuesOf(Dto, { value: { count: 3 } })).toEqual(['value.count: must pass the even check']);
  });
});
