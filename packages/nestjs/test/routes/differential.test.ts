// Sends the same values to a route over HTTP and as a tool. The handler gets the same arguments, or both refuse.
import { describe, expect, it } from '@jest/globals';
import {
  ForbiddenException,
  StandardSchemaValidationPipe,
  ValidationPipe,
  VersioningType,
  type INestApplication,
} from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { isToolCall } from '@countersign/nestjs';
import { boot } from '../app.js';
import { BodiesController, ProductsController, seen, ShopsController, ValuesController } from './shop.js';

const user = { id: 'ann', tenant: 'acme', shops: ['s1', 'a b/c'] };
const UUID = '0b6f8a0e-5c1d-4c59-9d0e-2f6a7b8c9d10';
const REFUSED = 'refused';

/** The tool, its arguments, the same as a request, and whether it is refused. */
type Case = [tool: string, args: object, request: string, body?: unknown, verdict?: typeof REFUSED];
const refused = (tool: string, args: object, request: string, body?: unknown): Case => [
  tool,
  args,
  request,
  body,
  REFUSED,
];
const same = (tool: string, request: string, body: object): Case => [tool, body, request, body];

const CASES: Case[] = [
  ['int', { id: 7 }, 'GET values/int/7'],
  ['int', { id: '-7' }, 'GET values/int/-7'],
  refused('int', { id: 1.5 }, 'GET values/int/1.5'),
  refused('int', { id: 'seven' }, 'GET values/int/seven'),
  refused('int', {}, 'GET values/int'),
  ['float', { rate: 1.25 }, 'GET values/float/1.25'],
  ['uuid', { id: UUID }, `GET values/uuid/${UUID}`],
  refused('uuid', { id: UUID.replace('-4c59', '-1c59') }, `GET values/uuid/${UUID.replace('-4c59', '-1c59')}`),
  ['status', { status: 'paid' }, 'GET values/status/paid'],
  refused('status', { status: 'lost' }, 'GET values/status/lost'),
  ['text', { name: 'a b/c?d=é%' }, `GET values/text/${encodeURIComponent('a b/c?d=é%')}`],
  ['unparsed', { id: 7 }, 'GET values/unparsed/7'],
  ['loose_path', { a: 'x', b: 'y' }, 'GET values/loose/x/y'],
  ['documented', { size: 's', from: 3 }, 'GET values/documented/s?from=3'],
  ['flag', { on: false }, 'GET values/flag?on=false'],
  refused('flag', {}, 'GET values/flag'),
  ['page', {}, 'GET values/page'],
  ['page', { page: 3 }, 'GET values/page?page=3'],
  ['maybe', {}, 'GET values/maybe'],
  ['maybe', { n: null }, 'GET values/maybe'],
  ['maybe', { n: 0 }, 'GET values/maybe?n=0'],
  ['ids', { ids: [1, 2] }, 'GET values/ids?ids=1,2'],
  refused('ids', { ids: [1, 'x'] }, 'GET values/ids?ids=1,x'),
  ['names', { names: ['a', 'b,c'] }, 'GET values/names?names=a&names=b,c'],
  ['since', { since: '2027-01-02T03:04:05.000Z' }, 'GET values/since?since=2027-01-02T03:04:05.000Z'],
  refused('since', { since: 'soon' }, 'GET values/since?since=soon'),
  ['upper', { word: 'abc' }, 'GET values/upper?word=abc'],
  refused('upper', {}, 'GET values/upper'),
  ['any_query', { query: { a: 1, b: 'two' } }, 'GET values/any?a=1&b=two'],
  ['any_query', {}, 'GET values/any'],
  ['standard', { n: 3 }, 'GET values/standard/3'],
  refused('standard', { n: 2 }, 'GET values/standard/2'),
  same('keyed', 'POST bodies/keyed', { amount: 5, memo: 'm' }),
  same('keyed', 'POST bodies/keyed', { amount: 5 }),
  refused('keyed', { memo: 'm' }, 'POST bodies/keyed', { memo: 'm' }),
  same('nested', 'POST bodies/nested', { line: { sku: 'a' } }),
  [
    'list',
    { body: [{ sku: 'a' }, { sku: 'b', count: 2 }] },
    'POST bodies/list',
    [{ sku: 'a' }, { sku: 'b', count: 2 }],
  ],
  refused('list', { body: [{ sku: 'a', count: 0 }] }, 'POST bodies/list', [{ sku: 'a', count: 0 }]),
  ['words', { body: ['a', 'b'] }, 'POST bodies/words', ['a', 'b']],
  ['classless', { body: { a: 1, b: [null] } }, 'POST bodies/classless', { a: 1, b: [null] }],
  same('zod', 'POST bodies/zod', { n: 1 }),
  refused('zod', { n: [] }, 'POST bodies/zod', { n: [] }),
  ['me', { shopId: 's1' }, 'GET shops/s1/me'],
  refused('me', { shopId: 's2' }, 'GET shops/s2/me'),
  ['request', { shopId: 'a b/c', id: '4', q: 'x&y' }, 'GET shops/a%20b%2Fc/request/4?q=x%26y'],
  ['by_query', { shopId: 's1', status: 'open' }, 'GET shops/s1/by-query?status=open'],
  refused('by_query', { shopId: 's1', status: 'secret' }, 'GET shops/s1/by-query?status=secret'),
  ['by_body', { shopId: 's1', amount: 100 }, 'POST shops/s1/by-body', { amount: 100 }],
  refused('by_body', { shopId: 's1', amount: 101 }, 'POST shops/s1/by-body', { amount: 101 }),
  refused('by_method', { shopId: 's1', id: '1' }, 'DELETE shops/s1/by-method/1'),
  ['by_url', { shopId: 's1', name: 'ann' }, 'GET shops/s1/by-url/ann'],
  refused('by_url', { shopId: 's1', name: 'root' }, 'GET shops/s1/by-url/root'),
  ['by_header', { shopId: 's1', tenant: 'acme' }, 'GET shops/s1/by-header/acme'],
  refused('by_header', { shopId: 's1', tenant: 'globex' }, 'GET shops/s1/by-header/globex'),
  ['by_list', { shopId: 's1', ids: [1, 2] }, 'GET shops/s1/by-list/1,2'],
  ['undeclared', { shopId: 's1', page: 2, body: { sku: 'a' } }, 'POST shops/s1/undeclared?page=2', { sku: 'a' }],
  ['who', { shopId: 's1', who: 'me' }, 'GET shops/s1/users/me'],
];

/** With no `ValidationPipe`, HTTP neither checks nor builds a DTO, and a tool still does. */
const DTO_CASES: Case[] = [
  ['unparsed', { id: 7, all: false }, 'GET values/unparsed/7?all=false'],
  ['by_transformed', { shopId: 's1', force: false, ids: ['1', '2'] }, 'GET shops/s1/by-transformed?force=0&ids=1,2'],
  refused('by_transformed', { shopId: 's1', force: true, ids: ['1'] }, 'GET shops/s1/by-transformed?force=1&ids=1'),
  ['whole_path', { id: 7, sku: 'a' }, 'GET values/whole/7/a'],
  refused('whole_path', { id: 7.5, sku: 'a' }, 'GET values/whole/7.5/a'),
  ['search', {}, 'GET values/search'],
  ['search', { limit: 5, paid: true, tags: ['a', 'b'] }, 'GET values/search?limit=5&paid=true&tags=a,b'],
  refused('search', { limit: 51 }, 'GET values/search?limit=51'),
  ['dto', { id: 7, note: ' a ', folder: null, limit: 2 }, 'PATCH bodies/dto/7?limit=2', { note: ' a ', folder: null }],
  ['dto', { id: 7, note: 'a', lines: [{ sku: 'b' }] }, 'PATCH bodies/dto/7', { note: 'a', lines: [{ sku: 'b' }] }],
  refused('dto', { id: 7 }, 'PATCH bodies/dto/7', {}),
  refused('dto', { id: 7, note: 'a', lines: [{}] }, 'PATCH bodies/dto/7', { note: 'a', lines: [{}] }),
  same('shared', 'PUT bodies/shared/7', { id: 7, note: 'a' }),
  refused('nested', { line: { count: 1 } }, 'POST bodies/nested', { line: { count: 1 } }),
  ['scoped', { shopId: 's1', note: 'a', tenant: 'globex' }, 'POST shops/s1/scoped', { note: 'a', tenant: 'globex' }],
  // The global pipe has no groups, so it applies the rule of the group "update" too.
  refused('grouped', { sku: 'B-7' }, 'POST products', { sku: 'B-7' }),
];

/** A global `ValidationPipe` would validate the id as if it were the entity. */
const PIPELESS_CASES: Case[] = [
  ['entity', { id: '7' }, 'GET values/entity/7'],
  refused('entity', { id: '9' }, 'GET values/entity/9'),
  same('grouped', 'POST products', { sku: 'B-7' }),
  refused('grouped', {}, 'POST products', {}),
];

/** HTTP runs these, and a tool refuses them on purpose. docs/routes.md lists the same. */
const STRICTER: [why: string, ...Case][] = [
  ['an unknown field', 'keyed', { amount: 5, extra: 1 }, 'POST bodies/keyed', { amount: 5, extra: 1 }],
  ['an unknown field of a DTO', 'search', { sort: 'id' }, 'GET values/search?sort=id'],
  [
    'a value that is not of its declared type',
    'keyed',
    { amount: 5, memo: {} },
    'POST bodies/keyed',
    { amount: 5, memo: {} },
  ],
  ['a value that is not of its declared type', 'unparsed', { id: 'seven' }, 'GET values/unparsed/seven'],
  ["a value outside Swagger's enum", 'documented', { size: 'xl' }, 'GET values/documented/xl'],
  ["a value that is not of Swagger's type", 'words', { body: [{}] }, 'POST bodies/words', [{}]],
  ['a key that no parameter takes', 'int', { id: 7, debug: '1' }, 'GET values/int/7?debug=1'],
];

const PIPES = {
  'a whitelist': [() => [new ValidationPipe({ transform: true, whitelist: true })], DTO_CASES],
  'transform only': [() => [new ValidationPipe({ transform: true })], DTO_CASES],
  'no ValidationPipe': [() => [], PIPELESS_CASES],
} as const;

async function open(platform: 'express' | 'fastify', pipes: ValidationPipe[]) {
  const authenticate = {
    canActivate(context) {
      if (!isToolCall(context)) context.switchToHttp().getRequest().user = user;
      return true;
    },
  };
  const { app, call } = await boot({
    platform,
    controllers: [ValuesController, BodiesController, ProductsController, ShopsController],
    providers: [{ provide: APP_GUARD, useValue: authenticate }],
    options: { request: () => ({ user, headers: { 'X-Tenant': 'acme' } }) },
    prepare: (app: INestApplication) =>
      app
        .setGlobalPrefix('api')
        .enableVersioning({ type: VersioningType.URI, defaultVersion: '1' })
        .useGlobalPipes(...pipes, new StandardSchemaValidationPipe()),
  });
  await app.listen(0, '127.0.0.1');
  const origin = await app.getUrl();
  const outcomeOf = (isRun: boolean) => (isRun ? seen.splice(0) : seen.splice(0).length === 0 && REFUSED);
  return {
    async overHttp(request: string, body: unknown) {
      const [method, path] = request.split(' ');
      const headers = { 'x-tenant': 'acme', ...(body !== undefined && { 'content-type': 'application/json' }) };
      const response = await fetch(`${origin}/api/v1/${path}`, { method, headers, body: JSON.stringify(body) });
      await response.arrayBuffer();
      expect(response.status).toBeLessThan(500);
      return outcomeOf(response.ok);
    },
    async asTool(name: string, args: object) {
      const result = await call(name, args);
      if (result.status === 'error') expect([name, result.error.code]).toEqual([name, 'invalid_arguments']);
      return outcomeOf(result.status === 'ok');
    },
  };
}

/** Names each instance's class, and leaves out which realm made a plain object. */
function described(value): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(described);
  if (value.getTime) return { time: value.getTime() };
  const entries = Object.entries(value).filter(([, held]) => held !== undefined);
  return { class: value.constructor.name, ...Object.fromEntries(entries.map(([key, held]) => [key, described(held)])) };
}

describe.each(['express', 'fastify'] as const)('on %s', (platform) => {
  it.each(Object.entries(PIPES))('a tool does what its route does, with %s', async (_, [pipes, more]) => {
    const { overHttp, asTool } = await open(platform, pipes());
    for (const [tool, args, request, body, verdict] of [...CASES, ...more]) {
      const expected = await overHttp(request, body);
      expect([request, expected === REFUSED ? REFUSED : expected.length]).toEqual([request, verdict ?? 1]);
      expect([request, described(await asTool(tool, args))]).toEqual([request, described(expected)]);
    }
  });

  it('a tool is stricter only where the docs say so', async () => {
    const { overHttp, asTool } = await open(platform, [new ValidationPipe({ transform: true, whitelist: true })]);
    for (const [why, tool, args, request, body] of STRICTER) {
      expect([why, await overHttp(request, body), await asTool(tool, args)]).toEqual([
        why,
        [expect.any(Array)],
        REFUSED,
      ]);
    }
  });

  it('a name in the path and the body is one value for a tool, and may be two over HTTP', async () => {
    const { overHttp, asTool } = await open(platform, [new ValidationPipe({ transform: true })]);
    expect(await overHttp('PUT bodies/shared/7', { id: 8, note: 'a' })).toEqual([[7, { id: 8, note: 'a' }]]);
    expect(await asTool('shared', { id: 8, note: 'a' })).toEqual([[8, { id: 8, note: 'a' }]]);
  });

  it('a boolean that no pipe parses is a boolean for a tool, and text over HTTP', async () => {
    const { overHttp, asTool } = await open(platform, []);
    expect(await overHttp('GET values/unparsed/7?all=false', undefined)).toEqual([['7', 'false']]);
    expect(await asTool('unparsed', { id: 7, all: false })).toEqual([['7', false]]);
  });

  it("a ValidationPipe's subclass, and its transformOptions, refuse for a tool what they refuse or strip", async () => {
    class NoFolders extends ValidationPipe {
      override async transform(value, metadata) {
        const result = await super.transform(value, metadata);
        if (metadata.metatype?.name === 'Change' && result.folder) throw new ForbiddenException();
        return result;
      }
    }
    const subclassed = await open(platform, [new NoFolders({ transform: true })]);
    expect(await subclassed.overHttp('PATCH bodies/dto/7', { note: 'a', folder: 'f' })).toBe(REFUSED);
    expect(await subclassed.asTool('dto', { id: 7, note: 'a', folder: 'f' })).toBe(REFUSED);
    expect(await subclassed.asTool('dto', { id: 7, note: 'a', tags: ['t'] })).toMatchObject([[7, { note: 'a!' }, {}]]);
    class Cents extends ValidationPipe {
      override async transform(value, metadata) {
        const result = await super.transform(value?.note ? { ...value, note: `${value.note}0` } : value, metadata);
        if (metadata.metatype?.name === 'Change')
          result.lines?.forEach((line) => (line.count = Math.min(line.count, 9)));
        return result;
      }
    }
    const changing = await open(platform, [new Cents({ transform: true })]);
    const lines = (count) => [{ sku: 's', count }];
    expect(await changing.asTool('dto', { id: 7, note: '5', lines: lines(9) })).toMatchObject([
      [7, { note: '50!' }, {}],
    ]);
    expect(await changing.asTool('dto', { id: 7, note: '5', lines: lines(10) })).toBe(REFUSED);
    const stripping = await open(platform, [
      new ValidationPipe({ transform: true, transformOptions: { excludeExtraneousValues: true } }),
    ]);
    expect(described(await stripping.overHttp('GET values/search?paid=true', undefined))).toEqual([
      [{ class: 'Search', limit: 20 }],
    ]);
    expect(await stripping.asTool('search', { paid: true })).toBe(REFUSED);
  });

  it('a tool checks and builds a DTO where the app has no ValidationPipe', async () => {
    const { overHttp, asTool } = await open(platform, []);
    expect(await overHttp('GET values/search?limit=51', undefined)).toEqual([[{ limit: '51' }]]);
    expect(await asTool('search', { limit: 51 })).toBe(REFUSED);
    expect(described(await asTool('search', {}))).toEqual([[{ class: 'Search', limit: 20 }]]);
  });
});
