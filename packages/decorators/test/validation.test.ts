import { Param, schemaOf } from '@countersign/decorators';
import { describe, expect, it, jest } from '@jest/globals';
import { Expose, plainToInstance, Transform, Type } from 'class-transformer';
import * as cv from 'class-validator';
import { dtoWith, fieldOf, issuesOf, read } from './reading.js';

class Box {
  @cv.IsInt() @cv.Min(1) size!: number;
}

const custom = (validate: (value: unknown) => boolean | Promise<boolean>, options?: cv.ValidationOptions) =>
  cv.ValidateBy({ name: 'inStock', validator: { validate } }, options);

describe('structure', () => {
  class Parcel {
    @cv.ValidateNested() @Type(() => Box) box!: Box;
    @cv.IsOptional() @cv.ValidateNested({ each: true }) @Type(() => Box) items?: Box[];
  }

  it.each([
    [{}, ['box: is required']],
    [{ box: [] }, ['box: must be an object']],
    [{ box: null }, ['box: must be an object']],
    [{ box: { size: 1 }, items: [[]] }, ['items.0: must be an object']],
    [{ box: { size: 1, lid: true } }, ['box.lid: is not a field; use size']],
    [[], [': must be an object']],
    [
      { box: { size: 0 }, items: [{ size: '2' }, { size: 1.5 }] },
      [
        'items.0.size: must be a number',
        'box.size: must not be less than 1',
        'items.1.size: must be an integer number',
      ],
    ],
  ])('reports every issue of %j with its path', async (json, issues) => {
    expect(await issuesOf(Parcel, json)).toEqual(issues);
  });

  it('checks a nested class that has no @ValidateNested', async () => {
    expect(await issuesOf(dtoWith(Box, Param()), { value: { size: 0 } })).toHaveLength(1);
  });

  it('keeps every key of a free-form object, in a copy', async () => {
    const text = '{"constructor":1,"__proto__":{"admin":true},"deep":{"toString":2}}';
    const sent: unknown = JSON.parse(text);
    const { value } = await read(dtoWith(Object, cv.IsObject()), { value: sent });
    expect(JSON.stringify(value)).toBe(text);
    expect(value).not.toBe(sent);
    expect(await issuesOf(Box, JSON.parse('{"size":1,"__proto__":{},"constructor":1}'))).toHaveLength(2);
  });

  it('builds sets and maps', async () => {
    class Store {
      @cv.MaxLength(2, { each: true }) codes!: Set<string>;
      @Type(() => Box) @cv.ValidateNested() boxes!: Map<string, Box>;
    }
    const store = await read(Store, { codes: ['a'], boxes: { top: { size: 1 } } });
    expect(store.codes).toEqual(new Set(['a']));
    expect(store.boxes.get('top')).toBeInstanceOf(Box);
    expect(await issuesOf(Store, { codes: ['abc'], boxes: { top: { size: 0 } } })).toHaveLength(2);
  });

  it('refuses endless nesting without overflowing the stack', async () => {
    class Link {
      @Param({ type: () => Link }) next!: object;
    }
    const cycle = { next: {} };
    cycle.next = cycle;
    expect(await issuesOf(Link, cycle)).toEqual([expect.stringMatching(/nested too deeply$/)]);
    expect(await issuesOf(dtoWith(Object, cv.IsObject()), { value: cycle })).toEqual(['value: is nested too deeply']);
  });
});

describe('conversion', () => {
  const Dated = dtoWith(
    Date,
    Type(() => Date),
    cv.IsDate(),
  );

  it.each(['2027-02-30', 'room 5', '2027-02-30T10:00:00Z', '2027-01-01T24:00:00Z', '2027-01-01T10:00:00', 5])(
    'refuses %j as a date',
    async (value) =>
      expect(await issuesOf(Dated, { value })).toEqual([expect.stringMatching(/^value: must be a time/)]),
  );

  it.each(['2028-02-29', '2027-01-31T09:00:00.5+02:00'])('builds a Date from %s', async (value) => {
    expect(await read(Dated, { value })).toEqual({ value: new Date(value) });
  });

  it.each(['0x10', true, [], '5'])('does not turn %j into a number, or show it to a transform', async (value) => {
    const transform = jest.fn(({ value }: { value: unknown }) => value);
    const Dto = dtoWith(
      Number,
      Type(() => Number),
      Transform(transform),
      cv.IsNumber(),
    );
    schemaOf(Dto);
    transform.mockClear();
    expect(await issuesOf(Dto, { value })).toEqual(['value: must be a number']);
    expect(transform).not.toHaveBeenCalled();
  });

  it('applies a transform once, and not to a default', async () => {
    class Order {
      @Param() @Transform(({ value }) => value * 12) crates: number = 1;
      @Param({ optional: true }) @Expose() @Transform(({ value }) => value ?? 'none') note?: string;
    }
    expect(await read(Order, { crates: 2 })).toEqual({ crates: 24, note: 'none' });
    expect(await read(Order, { crates: null })).toEqual({ crates: 1, note: 'none' });
  });

  it('reports a transform that throws without its text', async () => {
    const fail = (): never => {
      throw new Error('password hunter2');
    };
    expect(await issuesOf(dtoWith(String, Param(), Transform(fail)), { value: 'x' })).toEqual([
      'value: is not in a form that can be read',
    ]);
  });

  it('keeps true true under a transform that was written for a query string', async () => {
    const Flag = dtoWith(
      Boolean,
      Transform(({ value }) => value === 'true'),
      cv.IsBoolean(),
    );
    expect([await read(Flag, { value: true }), await read(Flag, { value: false })]).toEqual([
      { value: true },
      { value: false },
    ]);
  });

  it('lets @Param name the type that a transform takes', async () => {
    const split = Transform(({ value }) => String(value).split(','));
    const Tags = dtoWith(Array, Param({ type: String }), split, cv.ArrayMaxSize(2));
    expect(fieldOf(Tags, 'value')).toEqual({ type: 'string', description: expect.stringMatching(/^After conversion/) });
    expect(await read(Tags, { value: 'a,b' })).toEqual({ value: ['a', 'b'] });
    expect(await issuesOf(Tags, { value: 'a,b,c' })).toHaveLength(1);
  });

  it('checks an instance that a transform makes', async () => {
    const parse = Transform(({ value }) => plainToInstance(Box, JSON.parse(value as string)));
    expect(await issuesOf(dtoWith(Box, Param({ type: String }), parse), { value: '{"size":0}' })).toEqual([
      'value.size: must not be less than 1',
    ]);
  });
});

describe('rules', () => {
  it('answers synchronously when no rule is async', () => {
    expect(schemaOf(Box)['~standard'].validate({ size: 1 })).toEqual({ value: { size: 1 } });
  });

  it('awaits an async rule, although it is not marked as one', async () => {
    const Dto = dtoWith(
      Array,
      cv.IsString({ each: true }),
      custom(async (sku) => sku === 'A', { each: true }),
    );
    expect(await issuesOf(Dto, { value: ['A', 'B'] })).toEqual(['value.1: must pass the inStock check']);
    expect(await issuesOf(Dto, { value: ['A'] })).toEqual([]);
  });

  it('passes on the exception of a custom rule', async () => {
    const Dto = dtoWith(
      String,
      custom(() => Promise.reject(new Error('database down'))),
    );
    await expect(issuesOf(Dto, { value: 'A' })).rejects.toThrow('database down');
  });

  it('reports a value that makes a built-in rule throw', async () => {
    expect(await issuesOf(dtoWith(Number, cv.IsNumber({ maxDecimalPlaces: 2 })), { value: 1e-7 })).toEqual([
      'value: must have at most 2 decimal places',
    ]);
  });

  it.each<cv.ValidationOptions['message']>([
    '$value is too long',
    ({ value }) => `${value} is too long`,
    ({ object }) => `${Reflect.get(object, 'value')} is too long`,
  ])('never quotes the value in a message (%#)', async (message) => {
    expect(await issuesOf(dtoWith(String, cv.MaxLength(2, { message })), { value: 'hunter2' })).toEqual([
      'value: the value is too long',
    ]);
  });

  it('enforces a rule on a getter, which is not an argument', async () => {
    class Range {
      @Param() from!: number;
      @Param() to!: number;
      @cv.IsPositive() get span(): number {
        return this.to - this.from;
      }
    }
    expect(await issuesOf(Range, { from: 2, to: 1 })).toEqual(['span: must be a positive number']);
    expect(await issuesOf(Range, { from: 1, to: 2, span: 1 })).toEqual(['span: is not a field; use from, to']);
  });

  it('refuses a constraint class that class-validator would pass over', () => {
    class Unregistered {}
    expect(() => schemaOf(dtoWith(String, cv.Validate(Unregistered)))).toThrow(/Add @ValidatorConstraint/);
  });

  it('takes a constraint from the container, also when that is set after definition', async () => {
    @cv.ValidatorConstraint({ name: 'known', async: true })
    class Known implements cv.ValidatorConstraintInterface {
      constructor(private readonly ids: string[]) {}
      validate = async (id: string): Promise<boolean> => this.ids.includes(id);
      defaultMessage = (): string => '$property is not an order';
    }
    const Dto = dtoWith(String, cv.Validate(Known));
    expect(fieldOf(Dto, 'value').description).toBe('Must pass the known check.');
    cv.useContainer({ get: (type: unknown) => (type === Known ? new Known(['A-1']) : undefined) }, { fallback: true });
    expect(await issuesOf(Dto, { value: 'A-1' })).toEqual([]);
    expect(await issuesOf(Dto, { value: 'A-2' })).toEqual(['value: is not an order']);
  });
});
