import { normalizeSchema } from '@countersign/core';
import { Param, schemaOf } from '@countersign/decorators';
import { afterEach, describe, expect, it, jest } from '@jest/globals';
import * as mappedTypes from '@nestjs/mapped-types';
import * as swagger from '@nestjs/swagger';
import { Exclude, Expose, Transform, Type } from 'class-transformer';
import * as cv from 'class-validator';
import { randomUUID } from 'node:crypto';
import { dtoWith, fieldOf, issuesOf, jsonOf, read } from './reading.js';

afterEach(() => void jest.restoreAllMocks());

describe('types', () => {
  it('names every field whose type is unknown, and the fix', () => {
    class Labelled {
      @Param() labels!: string[];
      @Param() note!: string | null;
    }
    expect(() => schemaOf(Labelled)).toThrow(/Labelled\.labels: cannot tell the element type.*@Type.*\nLabelled\.note/);
  });

  it('finds a mistake in a nested class at definition', () => {
    const Inner = dtoWith(Array, Param());
    expect(() => schemaOf(dtoWith(Inner, Param()))).toThrow(/value: cannot tell the element type/);
  });

  it.each([
    ['a rule for each element', cv.IsString({ each: true })],
    ['an explicit type', Param({ type: [String] })],
    ['a lazy type', Param({ type: () => [String] })],
  ])('takes %s, with or without design:type', (_, decorator) => {
    for (const design of [Array, Object, undefined]) {
      expect(fieldOf(dtoWith(design, decorator), 'value')).toEqual({ type: 'array', items: { type: 'string' } });
    }
  });

  it('refuses one type for a field that holds several, and a type that JSON cannot carry', () => {
    expect(() => schemaOf(dtoWith(Array, Param({ type: String })))).toThrow(/Write it as a list/);
    expect(() => schemaOf(dtoWith(Object, Param({ type: RegExp })))).toThrow(/not one that JSON can carry/);
    expect(() => schemaOf(dtoWith(Object, Param({ type: () => undefined as never })))).toThrow(/circular import/);
  });

  it('follows the rule where it contradicts the declared type', () => {
    expect(fieldOf(dtoWith(Date, cv.IsDateString()), 'value')).toEqual({
      type: 'string',
      description: 'Must be a valid ISO 8601 date string.',
    });
  });

  it('lists the values of an enum, and not the names that a numeric one maps back to', async () => {
    enum Mixed {
      Low,
      High = 'high',
    }
    const Dto = dtoWith(Object, cv.IsEnum(Mixed));
    expect(fieldOf(Dto, 'value')).toEqual({ type: ['number', 'string'], enum: [0, 'high'] });
    expect(await issuesOf(Dto, { value: 'Low' })).toEqual(['value: must be one of: 0, "high"']);
  });

  it('writes and enforces the options of @Param', async () => {
    class Paint {
      @Param({ description: 'Hues.', enum: ['red', 'blue'], examples: [['red']] }) hues!: string[];
      @Param({ enum: ['matt'], nullable: true }) finish!: string | null;
      @Param({ sensitive: true, optional: true }) pin?: string;
    }
    expect(normalizeSchema(Paint)).toEqual({
      type: 'object',
      properties: {
        hues: {
          type: 'array',
          items: { type: 'string', enum: ['red', 'blue'] },
          description: 'Hues.',
          examples: [['red']],
        },
        finish: { type: ['string', 'null'], enum: ['matt', null] },
        pin: { type: 'string', 'x-sensitive': true },
      },
      required: ['hues', 'finish'],
      additionalProperties: false,
    });
    expect(await issuesOf(Paint, { hues: ['red', 'tan'], finish: null })).toEqual([
      'hues.1: must be one of: "red", "blue"',
    ]);
  });

  it('uses the names of @Expose, and leaves out what is excluded', async () => {
    class Account {
      @Expose({ name: 'user_id' }) @cv.IsInt() userId!: number;
      @Exclude() @cv.IsBoolean() admin = false;
    }
    expect(Object.keys(jsonOf(Account).properties!)).toEqual(['user_id']);
    expect(await read(Account, { user_id: 7 })).toMatchObject({ userId: 7, admin: false });
    expect(await issuesOf(Account, { user_id: 1.5, userId: 7, admin: true })).toEqual([
      'userId: is not a field; use user_id',
      'admin: is not a field; use user_id',
      'user_id: must be an integer number',
    ]);
  });
});

describe('defaults', () => {
  it('writes a constant default, and never a computed one', () => {
    class Ticket {
      @Param() size: number = 20;
      @Param({ type: [String] }) tags = ['new'];
      @Param() at: Date = new Date();
      @Param() day: string = new Date().toISOString().slice(0, 10);
      @Param() year: number = new Date().getFullYear();
      @Param() stamp: number = Date.now();
      @Param() id: string = randomUUID();
    }
    const { properties, required } = jsonOf(Ticket);
    const defaults = Object.entries(properties!).filter(([, field]) => 'default' in field);
    expect(defaults.map(([name, field]) => [name, field.default])).toEqual([
      ['size', 20],
      ['tags', ['new']],
    ]);
    expect(required).toEqual([]);
  });

  it('makes every instance under the real clock', () => {
    const clocks = new Set();
    class Page {
      @Param() size: number = 20;
      constructor() {
        clocks.add(Date);
      }
    }
    expect(fieldOf(Page, 'size').default).toBe(20);
    expect([...clocks]).toEqual([Date]);
  });

  it('requires a field whose initial value breaks its own rule', () => {
    class Form {
      @cv.IsNotEmpty() name: string = '';
    }
    expect(jsonOf(Form)).toMatchObject({ required: ['name'] });
    expect(fieldOf(Form, 'name')).toEqual({ type: 'string', minLength: 1 });
  });
});

describe('inheritance', () => {
  it('gives a subclass the fields of both, and the parent none', () => {
    class Paged {
      @Param() page: number = 1;
    }
    class Search extends Paged {
      @Param() query!: string;
    }
    expect(Object.keys(normalizeSchema(Search).properties!)).toEqual(['page', 'query']);
    expect(Object.keys(normalizeSchema(Paged).properties!)).toEqual(['page']);
  });

  it('says what is enforced, and warns once, when a subclass drops a rule', async () => {
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
    class Parent {
      @Param({ description: 'A code.', sensitive: true }) @cv.MaxLength(3) code!: string;
    }
    class Child extends Parent {
      @Param() @cv.IsAlpha() declare code: string;
    }
    expect(fieldOf(Child, 'code')).toEqual({
      type: 'string',
      pattern: '^[A-Za-z]+$',
      description: 'A code.',
      'x-sensitive': true,
    });
    expect(await issuesOf(Child, { code: 'abcdef' })).toEqual([]);
    expect(warn.mock.calls.map(([text]) => text)).toEqual([
      expect.stringMatching(/^Child\.code: .*maxLength rule of Parent/),
    ]);
  });
});

describe.each([
  ['@nestjs/mapped-types', mappedTypes],
  ['@nestjs/swagger', swagger as unknown as typeof mappedTypes],
])('the mapped types of %s', (_, { PartialType, PickType, OmitType, IntersectionType }) => {
  class Author {
    @Param('Name.') name!: string;
  }
  class Post {
    @Param('Title.') @cv.MaxLength(9) title!: string;
    @Param('Stars.') stars: number = 3;
    @Param('Authors.') @Type(() => Author) authors!: Author[];
  }
  const descriptionsOf = (type: new () => object): unknown[] =>
    Object.values(jsonOf(type).properties!).map(({ description }) => description);

  it('advertise a constant default, and never a computed one', () => {
    class Report {
      @cv.IsInt() size: number = 20;
      @cv.IsInt() weekday: number = new Date().getDay();
    }
    const { properties } = jsonOf(PartialType(PickType(Report, ['size', 'weekday'])));
    expect([properties!.size!.default, properties!.weekday!.default]).toEqual([20, undefined]);
  });

  it('keep fields and descriptions', () => {
    expect(descriptionsOf(PartialType(Post))).toEqual(['Title.', 'Stars.', 'Authors.']);
    expect(descriptionsOf(PickType(Post, ['title']))).toEqual(['Title.']);
    expect(descriptionsOf(OmitType(Post, ['title']))).toEqual(['Stars.', 'Authors.']);
    expect(descriptionsOf(IntersectionType(Post, Author))).toEqual(['Title.', 'Stars.', 'Authors.', 'Name.']);
  });

  it.each([true, false])('take null as absent, with skipNullProperties %s', async (skipNullProperties) => {
    class Patch extends PartialType(Post, { skipNullProperties }) {}
    expect(jsonOf(Patch)).toMatchObject({
      required: [],
      properties: { title: { maxLength: 9 }, stars: { default: 3 } },
    });
    const patch = await read(Patch, { title: null, stars: null, authors: [{ name: 'Ada' }] });
    expect(Object.keys(patch)).toEqual(['stars', 'authors']);
    expect(patch.stars).toBe(3);
    expect(patch.authors![0]).toBeInstanceOf(Author);
  });
});

describe('a DTO written for an HTTP API', () => {
  it('takes descriptions, examples, element types and null from @ApiProperty', () => {
    class Refund {
      @swagger.ApiProperty({ description: 'The order', example: 'A-1' }) @cv.IsMongoId() order!: string;
      @swagger.ApiProperty({ type: [Number] }) @cv.IsArray() lines!: number[];
      @swagger.ApiPropertyOptional({ nullable: true }) @cv.IsOptional() @cv.IsString() note?: string | null;
      @swagger.ApiProperty() internal!: string;
    }
    expect(jsonOf(Refund).properties).toEqual({
      order: { type: 'string', description: 'The order. Must be a mongodb id.', examples: ['A-1'] },
      lines: { type: 'array', items: { type: 'number' } },
      note: { type: ['string', 'null'] },
    });
    expect(fieldOf(swagger.PartialType(Refund), 'order').description).toMatch(/^The order/);
  });

  it('states a conditional rule in words, and enforces it only when it applies', async () => {
    class Delivery {
      @cv.IsBoolean() collect!: boolean;
      @cv.ValidateIf((delivery: Delivery) => !delivery.collect) @cv.MinLength(5) address?: string;
    }
    expect(jsonOf(Delivery).required).toEqual(['collect']);
    expect(fieldOf(Delivery, 'address')).toEqual({
      type: 'string',
      description: expect.stringMatching(/In some cases.* 5 /),
    });
    expect(await issuesOf(Delivery, { collect: true })).toEqual([]);
    expect(await issuesOf(Delivery, { collect: true, address: 5 })).toEqual(['address: must be a string']);
    expect(await issuesOf(Delivery, { collect: false })).toEqual(['address: is required']);
  });

  it('reads a condition that only lets null through as nullable', async () => {
    const Dto = dtoWith(
      Object,
      cv.ValidateIf((_, value) => value !== null),
      cv.IsString(),
    );
    expect(jsonOf(Dto)).toMatchObject({ required: ['value'], properties: { value: { type: ['string', 'null'] } } });
    expect(await read(Dto, { value: null })).toEqual({ value: null });
  });

  it('does not pass off rules on a converted number as rules on what is sent', async () => {
    const Price = dtoWith(
      Number,
      Transform(({ value }) => value * 100),
      cv.IsInt(),
      cv.Min(100),
    );
    expect(fieldOf(Price, 'value')).toEqual({
      type: 'number',
      description: 'After conversion, must be an integer number. After conversion, must not be less than 100.',
    });
    expect(await read(Price, { value: 1.5 })).toEqual({ value: 150 });
  });
});

describe('references', () => {
  it('refers to classes that refer to each other', async () => {
    class Shelf {
      @Param({ type: () => [Crate] }) crates!: object[];
    }
    class Crate {
      @Param({ type: () => Shelf, optional: true }) shelf?: object;
    }
    expect(jsonOf(Shelf)).toMatchObject({
      properties: { crates: { items: { $ref: '#/$defs/Crate' } } },
      $defs: { Crate: { properties: { shelf: { $ref: '#' } } } },
    });
    expect(await issuesOf(Shelf, { crates: [{ shelf: { crates: [{ lid: 1 }] } }] })).toEqual([
      'crates.0.shelf.crates.0.lid: is not a field; use shelf',
    ]);
    const draft7 = schemaOf(Shelf)['~standard'].jsonSchema.input({ target: 'draft-07' });
    expect(JSON.stringify(draft7)).toContain('#/definitions/Crate');
  });

  it('keeps two classes of one name apart', () => {
    const [Text, Count] = [dtoWith(String, Param()), dtoWith(Number, Param())];
    class Both {
      @Param({ type: Text }) text!: object;
      @Param({ type: [Text] }) texts!: object[];
      @Param({ type: Count }) count!: object;
      @Param({ type: [Count] }) counts!: object[];
    }
    expect(jsonOf(Both)).toMatchObject({
      properties: { text: { $ref: '#/$defs/Dto' }, count: { $ref: '#/$defs/Dto_2' } },
      $defs: {
        Dto: { properties: { value: { type: 'string' } } },
        Dto_2: { properties: { value: { type: 'number' } } },
      },
    });
  });

  it('writes a discriminator as a union, and builds the right subclass', async () => {
    abstract class Payment {}
    class Card extends Payment {
      @cv.Length(4, 4) last4!: string;
    }
    class Cash extends Payment {}
    const subTypes = [
      { name: 'card', value: Card },
      { name: 'cash', value: Cash },
    ];
    class Order {
      @cv.ValidateNested() @Type(() => Payment, { discriminator: { property: 'kind', subTypes } }) payments!: Payment[];
    }
    expect(fieldOf(Order, 'payments').items).toMatchObject({
      anyOf: [
        { properties: { kind: { const: 'card' } }, required: ['kind', 'last4'] },
        { properties: { kind: { const: 'cash' } }, required: ['kind'] },
      ],
    });
    const sent = { payments: [{ kind: 'cash' }, { kind: 'card', last4: '1234' }] };
    expect((await read(Order, sent)).payments.map((payment) => payment.constructor)).toEqual([Cash, Card]);
    expect(sent.payments[0]).toEqual({ kind: 'cash' });
    expect(await issuesOf(Order, { payments: [{ kind: 'gold' }, { kind: 'cash', last4: '1234' }] })).toEqual([
      'payments.0.kind: must be one of: "card", "cash"',
      'payments.1.last4: is not a field; there are none',
    ]);
  });
});

it('describes a result as it is shown', () => {
  class User {
    @cv.IsInt() id!: number;
    @Exclude({ toPlainOnly: true }) @cv.IsString() password!: string;
    @cv.IsOptional() @cv.IsString() bio?: string;
    @Expose() get label(): string {
      return `#${this.id}`;
    }
  }
  expect(jsonOf(User, 'output')).toEqual({
    type: 'object',
    properties: { id: { type: 'integer' }, bio: { type: ['string', 'null'] }, label: { type: ['string', 'null'] } },
    required: ['id'],
    additionalProperties: false,
  });
});
