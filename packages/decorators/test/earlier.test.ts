import type { StandardSchema } from '@countersign/core';
import { EARLIER } from '@countersign/core/internal';
import { dtoSchema } from '@countersign/decorators/internal';
import { expect, it } from '@jest/globals';
import { Transform } from 'class-transformer';
import * as cv from 'class-validator';
import { dtoWith } from './reading.js';

const earlierOf = (schema: StandardSchema): StandardSchema | undefined => Reflect.get(schema, EARLIER)();

it('names no earlier schema for a class that is read as before, or that could not start', () => {
  expect(earlierOf(dtoSchema(dtoWith(String, cv.IsString()), {}))).toBeUndefined();
  expect(earlierOf(dtoSchema(dtoWith(Array, cv.IsArray()), {}))).toBeUndefined();
});

it('names the schema of format 1 for a class that is now read differently', async () => {
  const earlier = earlierOf(dtoSchema(dtoWith(Object, cv.IsOptional(), cv.IsString()), {}))!;
  expect(earlier['~standard'].jsonSchema.input({ target: 'draft-07' }).properties).toEqual({
    value: { type: 'string' },
  });
  expect(await earlier['~standard'].validate({ value: null })).toEqual({ value: {} });
  expect(earlierOf(earlier)).toBeUndefined();
});

it.each<[string, new () => object, unknown, object]>([
  ['null in a field of any type', dtoWith(Object, cv.IsOptional(), cv.Allow()), null, {}],
  [
    'a flag that is sent as a digit',
    dtoWith(
      Boolean,
      cv.IsBoolean(),
      Transform(({ value }) => value === '1'),
    ),
    true,
    { value: false },
  ],
])('names it too where the schema is the same and the input is not: %s', async (_, type, value, before) => {
  const schema = dtoSchema(type, {});
  expect(await schema['~standard'].validate({ value })).toEqual({ value: { value } });
  expect(await earlierOf(schema)!['~standard'].validate({ value })).toEqual({ value: before });
});
