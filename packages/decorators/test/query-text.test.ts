import { expect, it } from '@jest/globals';
import { ApiProperty } from '@nestjs/swagger';
import { plainToInstance, Transform, Type } from 'class-transformer';
import * as cv from 'class-validator';
import { dtoWith, fieldOf, issuesOf, read } from './reading.js';

const Tags = dtoWith(
  Array,
  cv.IsString({ each: true }),
  cv.ArrayMaxSize(2),
  Transform(({ value }) => value.split(',')),
);

it('advertises the list that a split makes, with its rules', () => {
  expect(fieldOf(Tags, 'value')).toEqual({ type: 'array', items: { type: 'string' }, maxItems: 2 });
});

it('refuses an element that the split would cut in two', async () => {
  expect(await issuesOf(Tags, { value: ['a', 'b,c'] })).toEqual(['value.1: must not contain ","']);
});

it('keeps an empty list empty, where a split would give one empty element', async () => {
  expect(await read(Tags, { value: [] })).toEqual({ value: [] });
});

it('reports each issue of a parsed object once, and checks one that stays plain', async () => {
  class Range {
    @cv.Min(1) from!: number;
  }
  const parsers = [(text: string) => plainToInstance(Range, JSON.parse(text)), (text: string) => JSON.parse(text)];
  for (const parse of parsers) {
    const Dto = dtoWith(
      Range,
      cv.IsObject(),
      Type(() => Range),
      Transform(({ value }) => parse(value)),
    );
    expect(await read(Dto, { value: { from: 2 } })).toEqual({ value: { from: 2 } });
    expect(await issuesOf(Dto, { value: { from: 0 } })).toEqual(['value.from: must not be less than 1']);
  }
});

it('feeds a transform that keeps only the keys it knows', async () => {
  const Dto = dtoWith(
    Object,
    cv.IsObject(),
    Transform(({ value }) => ({ from: JSON.parse(value).from })),
  );
  expect(await read(Dto, { value: { from: 2, other: 1 } })).toEqual({ value: { from: 2 } });
});

it('takes text where Swagger asks for it and a transform makes the object', async () => {
  const Dto = dtoWith(
    Object,
    ApiProperty({ type: String }),
    cv.IsObject(),
    Transform(({ value }) => ({ id: value })),
  );
  expect(await read(Dto, { value: 'u-1' })).toEqual({ value: { id: 'u-1' } });
});
