import { Param, schemaOf } from '@countersign/decorators';
import { dtoSchema, notesOf, warnOnce } from '@countersign/decorators/internal';
import { beforeEach, expect, it, jest } from '@jest/globals';
import { ApiProperty } from '@nestjs/swagger';
import { Transform, Type } from 'class-transformer';
import * as cv from 'class-validator';
import { dtoWith, issuesOf, jsonOf, read } from './reading.js';

const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
const warnings = (): unknown[] => warn.mock.calls.map(([text]) => text);

beforeEach(() => void warn.mockClear());

it('warns once for each class, however many fields, tools and calls there are', async () => {
  class Inner {
    @cv.IsArray() parts!: string[];
  }
  class Outer {
    @cv.IsArray() ids!: string[];
    @cv.IsArray() codes!: number[];
    @cv.IsDefined() to!: string | string[];
    @cv.IsObject() @Type(() => Inner) inner!: Inner;
    @ApiProperty() title!: string;
  }
  await read(Outer, { ids: [], codes: [], to: 'a', inner: { parts: [] } });
  schemaOf(Inner);
  warnOnce(Outer, { skipMissingProperties: true });
  expect(warnings()).toEqual([
    expect.stringMatching(/^Outer\.ids, codes: the element type .*\nOuter\.to: .*@Allow.*\nOuter\.title: [^\n]*$/),
    expect.stringMatching(/^Inner\.parts: [^\n]*@IsString\(\{ each: true \}\)[^\n]*$/),
  ]);
});

it('builds a schema and lists its notes without a warning', () => {
  const Dto = dtoWith(Array, cv.IsArray());
  expect(dtoSchema(Dto, { groups: ['b', 'a'], always: true })).toBe(
    dtoSchema(Dto, { always: true, groups: ['a', 'b'] }),
  );
  expect(notesOf(Dto, {})).toEqual([{ dto: 'Dto', notes: [expect.stringMatching(/^value: the element type/)] }]);
  expect(warnings()).toEqual([]);
});

it('still refuses a @Param whose type is unknown, beside a rule too', () => {
  expect(() => schemaOf(dtoWith(Array, Param('Ids.'), cv.IsArray()))).toThrow(/value: cannot tell the element type/);
  expect(() => schemaOf(dtoWith(Object, Param('To.'), cv.IsDefined()))).toThrow(/value: cannot tell the type/);
});

it('asks for an object under @ValidateNested with no @Type', async () => {
  const Dto = dtoWith(Array, cv.IsArray(), cv.ValidateNested({ each: true }));
  expect(await issuesOf(Dto, { value: [{ a: 1 }, 'a'] })).toEqual(['value.1: must be an object']);
  expect(warnings()).toEqual([expect.stringMatching(/^Dto\.value: .*@Type/)]);
});

it('names a field that no group checks, and not one of another group', () => {
  class Item {
    @Param('The code.') @cv.IsString({ groups: ['create'] }) sku!: string;
    @Param('For admins.') @cv.IsBoolean({ groups: ['admin'] }) featured!: boolean;
    @Param('Why.') reason!: string;
    @cv.IsString() name!: string;
  }
  const { properties } = schemaOf(Item, { groups: ['create'] })['~standard'].jsonSchema.input({ target: 'draft-07' });
  expect(properties).toEqual({
    sku: { type: 'string', description: 'The code.' },
    reason: { type: 'string', description: 'Why.' },
  });
  expect(warnings()).toEqual([expect.stringMatching(/^Item\.name: its rules are in no validation group/)]);
});

it('names the properties of a class without decorators, and passes over an empty one', () => {
  class Bare {
    title!: string;
  }
  expect([jsonOf(Bare).properties, jsonOf(class Empty {}).properties]).toEqual([{}, {}]);
  expect(warnings()).toEqual([expect.stringMatching(/^Bare\.title: no decorator/)]);
});

it.each<[string, unknown, PropertyDecorator, (text: string) => unknown]>([
  ['a list', Array, cv.IsString({ each: true }), (text) => text.split('+')],
  ['an object', Object, cv.IsObject(), (text) => ({ id: text.trim() })],
  ['a date', Date, cv.IsDate(), (text) => new Date(Number(text.trim()) * 1000)],
])('says at start-up when it cannot feed the transform of %s', (_, design, rule, parse) => {
  const transform = Transform(({ value }) => parse(value));
  schemaOf(dtoWith(design, rule, transform));
  expect(warnings()).toEqual([
    expect.stringMatching(/^Dto\.value: its @Transform fails.*@Param\(\{ type: String \}\)/),
  ]);
});

it('warns when a custom rule would get a Date in place of text', () => {
  const isDay = cv.ValidateBy({ name: 'isDay', validator: { validate: (value) => typeof value === 'string' } });
  schemaOf(
    dtoWith(
      Date,
      isDay,
      Type(() => Date),
    ),
  );
  schemaOf(dtoWith(Date, isDay, cv.IsDate()));
  schemaOf(dtoWith(Date, isDay));
  expect(warnings()).toEqual([expect.stringMatching(/^Dto\.value: its own rules are given a Date/)]);
});

it('says what to do about a @Type that chooses from the data', () => {
  const chosen = Type((help) => (help!.object.kind.startsWith('a') ? String : Number));
  expect(() => schemaOf(dtoWith(Object, cv.IsDefined(), chosen))).toThrow(
    /^Dto\.value: its @Type chooses.*one class\.$/,
  );
});

it('refuses an option that schemaOf does not have', () => {
  expect(() => schemaOf(dtoWith(String, Param()), { group: ['a'] } as never)).toThrow(/Did you mean "groups"/);
});

it('names a boolean whose transform reads words that it cannot guess', () => {
  const Dto = dtoWith(
    Boolean,
    cv.IsBoolean(),
    Transform(({ value }) => ['yes', 'on'].includes(value)),
  );
  expect(notesOf(Dto, {})[0].notes).toEqual([expect.stringMatching(/^value: .*same value of true and of false/)]);
});
