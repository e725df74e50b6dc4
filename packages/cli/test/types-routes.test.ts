import { beforeAll, expect, it } from '@jest/globals';
import { typedProject } from './typed-project.js';

const ORDERS = `
  import { Approval, Tool } from '@countersign/decorators';
  import { Body, Controller, Get, Param, ParseIntPipe, Post, Query } from '@nestjs/common';
  import { IsArray, IsInt, Min } from 'class-validator';

  export class Item { @IsInt() @Min(1) qty!: number; }
  export class Refund { @IsArray() codes!: string[]; }
  interface Search { text: string; sizes?: ('s' | 'l')[] }
  const byId = { transform: (id: string) => ({ id }) };

  @Controller('orders')
  export class Orders {
    /** @param id The order. */
    @Tool() @Post(':id/refund') refund(@Param('id', ParseIntPipe) id: number, @Body() dto: Refund) {
      return { id, codes: dto.codes, isDto: dto instanceof Refund };
    }
    @Tool() @Post(':id/items') addItems(@Param('id') id: string, @Body() items: Item[]) { return { id, items }; }
    @Tool() @Post('search') search(@Body() search: Search) { return search; }
    @Tool() @Get() list(
      @Query('status') status: 'open' | 'paid' | null,
      @Query('tags') tags?: string[],
      @Query('where') where?: Record<string, unknown>,
    ) { return { status, tags }; }
    @Tool() @Get(':id') load(@Param('id', byId) order: { id: string }) { return order; }

    @Tool() @Approval() @Post(':id/tag') tag(@Param('id') id: string, @Body('tags') tags: string[]) {
      return { id, tags };
    }
    @Tool() @Approval() @Post(':id/void') cancel(@Param('id') id: string, @Body() dto: Refund) {
      return { id, codes: dto.codes };
    }
  }`;

/** Makes the given calls, after it has approved and run those that an earlier start left waiting. */
const MAIN = `
  import { CountersignModule, ToolRuntime } from '@countersign/nestjs';
  import { sqliteStore } from '@countersign/store';
  import { Module } from '@nestjs/common';
  import { NestFactory } from '@nestjs/core';
  import { Orders } from './orders.js';
  // types

  @Module({ imports: [CountersignModule.forRoot({ store: sqliteStore('app.db'), worker: false })], controllers: [Orders] })
  class App {}

  const app = await NestFactory.createApplicationContext(App, { logger: ['error'], abortOnError: false });
  const runtime = app.get(ToolRuntime);
  const principal = { id: 'sam' };
  const outcomes = [];
  const resumed: Record<string, unknown> = {};
  for (const { id, sessionId } of (await runtime.approvals.list({ status: 'pending' })).items) {
    await runtime.approvals.approve(id, { by: principal });
    const [call] = (await runtime.resume(sessionId)).calls;
    resumed[call.name] = call.status === 'ok' ? call.value : call.status;
  }
  for (const [name, args] of JSON.parse(process.argv[2])) {
    const result = await runtime.call({ name, arguments: args, principal });
    outcomes.push(result.status === 'ok' ? result.value : result.content);
  }
  const tools = await runtime.tools({ principal });
  const fields = Object.fromEntries(tools.map(({ name, inputSchema }) => [name, inputSchema.properties]));
  console.log(JSON.stringify({ fields, outcomes, resumed }));
  await app.close();`;

const STRINGS = { type: 'array', items: { type: 'string' } };
const refusal = (text: string) => expect.stringContaining(text);

const WAITING = [
  ['tag', { id: 'A', tags: [{}] }],
  ['cancel', { id: 'A', codes: [1] }],
];
const CALLS: [title: string, call: [name: string, args: object], outcome: unknown][] = [
  ['gives a path value and a DTO', ['refund', { id: 7, codes: ['x'] }], { id: 7, codes: ['x'], isDto: true }],
  ["checks a DTO's elements", ['refund', { id: 7, codes: [{}] }], refusal('codes[0]')],
  ['takes a list as the body', ['add_items', { id: 'A', body: [{ qty: 1 }] }], { id: 'A', items: [{ qty: 1 }] }],
  ["runs the rules of a list's elements", ['add_items', { id: 'A', body: [{ qty: 0 }] }], refusal('body[0].qty')],
  ['takes an interface as the body', ['search', { body: { text: 'x' } }], { text: 'x' }],
  ['checks an interface', ['search', { body: { text: 'x', sizes: ['m'] } }], refusal('body.sizes[0]')],
  ['gives values of the query', ['list', { status: 'open', tags: ['a'] }], { status: 'open', tags: ['a'] }],
  ['checks a value of the query', ['list', { status: 'lost' }], refusal('status')],
  ['takes the id that a pipe makes into the declared type', ['load', { id: 'A' }], { id: 'A' }],
];

let run: { fields: Record<string, object>; outcomes: unknown[] };
let resumed: Record<string, unknown>;
let withoutTypes: unknown;

beforeAll(async () => {
  const project = typedProject({ 'orders.ts': ORDERS, 'main.ts': MAIN });
  await project.execute('tsc', 'main', JSON.stringify(WAITING));
  withoutTypes = await project.execute('tsx', 'main', '[]').catch((error) => error);
  await project.run('types', 'src/main.ts');
  project.edit('src/main.ts', '// types', "import './countersign.types.js';");
  ({ resumed } = await project.execute('tsc', 'main', '[]'));
  run = await project.execute('tsx', 'main', JSON.stringify(CALLS.map(([, call]) => call)));
}, 120_000);

it.each(CALLS.map(([title, , outcome], index) => [title, index, outcome] as const))(
  'under tsx, %s',
  (_, index, outcome) => {
    expect(run.outcomes[index]).toEqual(outcome);
  },
);

it("describes a route's parameters, and lets no object or null into a URL", () => {
  expect(run.fields.refund).toEqual({ id: { type: 'integer', description: 'The order.' }, codes: STRINGS });
  expect(run.fields.list).toEqual({
    status: { type: 'string', enum: ['open', 'paid'] },
    tags: STRINGS,
    where: { type: 'string' },
  });
});

it('runs a request that waited while the step was turned on', () => {
  expect(run.fields.tag).toMatchObject({ tags: STRINGS });
  expect(resumed).toEqual({ tag: { id: 'A', tags: [{}] }, cancel: { id: 'A', codes: [1] } });
});

it('does not start under tsx without the step, where a DTO would go unchecked', () => {
  expect(String(withoutTypes)).toMatch(
    /Orders.refund: the compiler recorded no type for parameter 2.*countersign types/,
  );
});
