import { dtoSchema, notesOf, type DtoOptions } from '@countersign/decorators/internal';
import { createArgumentReader, DEFAULT_LIMITS, resolveSchema } from '@countersign/core/internal';
import { describe, expect, it } from '@jest/globals';
import { BadRequestException, ValidationPipe, type ValidationPipeOptions } from '@nestjs/common';
import { Type } from 'class-transformer';
import * as cv from 'class-validator';
import { isDeepStrictEqual } from 'node:util';
import { SAMPLES, type Sample } from './app-dtos.js';

type Json = Record<string, unknown>;

const REFUSED = 'refused';
const ODD_VALUES = ['', 'text', 0, -1.5, true, [], ['text'], [[]], {}, { field: 1 }];

const asJson = (value: unknown): Json => JSON.parse(JSON.stringify(value));
const without = (json: Json, key: string): Json => asJson({ ...json, [key]: undefined });

/** What a tool's handler gets. The JSON Schema has its say too, as it does in a call. */
async function asTool(type: Sample['type'], json: Json, options: DtoOptions = {}): Promise<unknown> {
  const read = createArgumentReader(resolveSchema(dtoSchema(type, options), 'input'));
  const result = await read(JSON.stringify(json), { limits: DEFAULT_LIMITS, repair: false });
  return result.ok ? asJson(result.input) : REFUSED;
}

/** What a route's handler gets. */
async function asRoute(
  { type, asText = {} }: Pick<Sample, 'type' | 'asText'>,
  json: Json,
  options = {},
): Promise<unknown> {
  const written = Object.entries(json).map(([key, value]) => [key, asText[key]?.(value as never) ?? value]);
  const pipe = new ValidationPipe({ whitelist: true, transform: true, ...options });
  try {
    return asJson(await pipe.transform(asJson(Object.fromEntries(written)), { type: 'body', metatype: type }));
  } catch (error) {
    if (error instanceof BadRequestException) return REFUSED;
    throw error;
  }
}

describe.each(SAMPLES.map((sample) => [sample.type.name, sample] as const))('%s', (_, sample) => {
  const { type, valid, invalid = [], warned = [] } = sample;

  it('gives the handler what ValidationPipe gives it, and refuses what it refuses', async () => {
    for (const json of valid) {
      expect(await asRoute(sample, json)).not.toBe(REFUSED);
      expect(await asTool(type, json)).toEqual(await asRoute(sample, json));
    }
    for (const json of invalid) {
      expect([await asTool(type, json), await asRoute(sample, json)]).toEqual([REFUSED, REFUSED]);
    }
  });

  it('warns of the fields that it cannot read exactly, and of no other', () => {
    const named = notesOf(type, {}).flatMap(({ notes }) => notes.flatMap((note) => note.split(':')[0]!.split(', ')));
    expect(named.sort()).toEqual([...warned].sort());
  });

  it('agrees on which fields may be left out, or has warned', async () => {
    for (const json of valid) {
      for (const key of Object.keys(json).filter((name) => !warned.includes(name))) {
        const [tool, route] = [await asTool(type, without(json, key)), await asRoute(sample, without(json, key))];
        const isRequiredBySwagger = type.name === 'Grid' && ['lazy', 'eager'].includes(key);
        expect([key, tool]).toEqual([key, isRequiredBySwagger ? REFUSED : route]);
      }
    }
  });

  it('takes no odd value that ValidationPipe would refuse or read otherwise', async () => {
    for (const key of Object.keys(valid[0]!)) {
      for (const value of ODD_VALUES) {
        const json = { ...valid[0], [key]: value };
        const tool = await asTool(type, json);
        const isEmptyJoin = Array.isArray(value) && value.length === 0 && sample.asText?.[key]?.(value as never) === '';
        const isOwnText = typeof value === 'string' && sample.asText?.[key];
        if (tool === REFUSED || isEmptyJoin || isOwnText) continue;
        expect([json, tool]).toEqual([json, await asRoute(sample, json)]);
      }
    }
  });
});

describe("a pipe's options", () => {
  class Size {
    @cv.Min(1, { groups: ['create'] }) @cv.Min(5, { groups: ['update'] }) width!: number;
  }
  class Product {
    @cv.IsString({ groups: ['create'] }) @cv.IsEmpty({ groups: ['update'] }) sku?: string;
    @cv.IsOptional({ groups: ['update'] }) @cv.MinLength(2, { groups: ['create', 'update'] }) name?: string;
    @cv.IsDefined({ always: true }) @cv.IsInt({ always: true }) version!: number;
    @cv.IsBoolean({ groups: ['admin'] }) featured?: boolean;
    @cv.IsString() note?: string | null;
    @cv.IsObject({ always: true }) @cv.ValidateNested({ always: true }) @Type(() => Size) size?: Size;
  }
  const values = {
    sku: ['B-7', undefined],
    name: ['Bolt', 'B', undefined],
    version: [1, undefined],
    featured: [true, undefined],
    note: ['n', null, undefined],
    size: [{ width: 2 }, { width: 6 }, {}, undefined],
  };
  const everyProduct = Object.entries(values).reduce<Json[]>(
    (products, [key, choices]) => products.flatMap((json) => choices.map((value) => asJson({ ...json, [key]: value }))),
    [{}],
  );

  it.each<DtoOptions & ValidationPipeOptions>([
    { groups: ['create'] },
    { groups: ['update'] },
    { groups: ['update', 'admin'], always: true },
    { strictGroups: true },
    { groups: ['create'], always: true, skipMissingProperties: true },
    { groups: ['create'], always: true, skipUndefinedProperties: true },
    { groups: ['create'], always: true, skipNullProperties: true },
  ])('decide the fields and the rules, nested ones too: %j', async (options) => {
    let accepted = 0;
    for (const json of everyProduct) {
      const tool = await asTool(Product, json, options);
      const route = await asRoute({ type: Product }, json, options);
      // What the pipe strips, a tool refuses.
      expect([json, tool]).toEqual([json, isDeepStrictEqual(route, json) ? route : REFUSED]);
      if (tool !== REFUSED) accepted++;
    }
    expect(accepted).toBeGreaterThan(0);
  });
});
