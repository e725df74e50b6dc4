import { beforeAll, expect, it } from '@jest/globals';
import { typedProject } from './typed-project.js';

const MODULE = `
  import { Tool } from '@countersign/decorators';
  import { Body, Controller, Get, Headers, Injectable, Module, Param, ParseIntPipe, Patch, Post, Query, Res, UseGuards } from '@nestjs/common';
  import { APP_GUARD, RouterModule } from '@nestjs/core';
  import { IsArray, IsOptional, IsString } from 'class-validator';

  class Change { @IsOptional() @IsString() note?: string; @IsArray() tags!: string[]; @IsArray() codes!: string[]; }
  @Injectable() class JwtGuard { canActivate() { return true; } }
  @Injectable() class OwnerGuard { canActivate() { return true; } }
  @Injectable() class Database { constructor() { console.log('Connected.'); } }

  @Controller('orders') @UseGuards(OwnerGuard)
  class OrdersController {
    constructor(readonly database: Database) {}
    @Get(':id') findOne(@Param('id', ParseIntPipe) id: number, @Headers('x-tenant') tenant: string) {}
    @Tool({ name: 'change_order' }) @Patch(':id') update(@Param('id') id: string, @Body() change: Change) {}
    @Post() create(@Body() change: Change) {}
    @Get('export') download(@Res() response: unknown) {}
    notARoute() {}
  }
  @Controller('users')
  class UsersController { @Get(':id') findOne(@Param('id') id: string, @Query('team') team?: string) {} }

  @Module({ controllers: [UsersController] }) class UsersModule { configure() {} }

  @Module({
    imports: [UsersModule, RouterModule.register([{ path: 'teams/:team', module: UsersModule }])],
    controllers: [OrdersController],
    providers: [Database, { provide: APP_GUARD, useClass: JwtGuard }],
  })
  export class AppModule {}`;

const FACTORY = `
  import { NestFactory } from '@nestjs/core';
  import { AppModule } from './app.module.js';
  export default async () => (await NestFactory.create(AppModule, { logger: false })).setGlobalPrefix(':region');`;

const project = typedProject({
  'app.module.ts': MODULE,
  'factory.ts': FACTORY,
  'main.ts': 'console.log(0); export {};',
});
const routesOf = (file: string, ...more: string[]) => project.run('routes', '--app', `tsc/${file}.js`, ...more);

beforeAll(() => project.execute('tsc', 'main'), 120_000);

it('lists each route with its input or what stops it, and each DTO once, without making a provider', async () => {
  const { code, stdout, stderr } = await routesOf('app.module');
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout.split('\n')).toEqual([
    'GET /orders/:id  OrdersController.findOne',
    '  ready: orders_find_one(id: integer)',
    '  needs from the request option: headers.x-tenant',
    'PATCH /orders/:id  OrdersController.update',
    '  tool: change_order(id: string, note?: string, tags: list of any, codes: list of any)',
    'POST /orders  OrdersController.create',
    '  ready: create(note?: string, tags: list of any, codes: list of any)',
    'GET /orders/export  OrdersController.download',
    '  cannot be a tool:',
    expect.stringMatching(/\| parameter 1 is @Res\(\)/),
    'GET /teams/:team/users/:id  UsersController.findOne',
    '  ready: users_find_one(team: string, id: string)',
    expect.stringMatching(/\| "team" is one argument for the path and the query/),
    '',
    'Change',
    expect.stringMatching(/\| tags.*codes/),
    '',
    'Routes: 5. Tools already: 1. Ready for @Tool: 3. Cannot be tools: 1.',
    expect.stringMatching(/^Guards: JwtGuard, OwnerGuard\./),
    expect.stringMatching(/^Middleware.*UsersModule/),
    '',
  ]);
});

it('takes a function that makes the app, and then knows its prefix', async () => {
  const { routes } = JSON.parse((await routesOf('factory', '--json')).stdout);
  expect(routes[0]).toMatchObject({ paths: ['/:region/orders/:id'], inputSchema: { required: ['region', 'id'] } });
});

it('says what to give it, for a file that exports no module', async () => {
  const { code, stderr } = await routesOf('main');
  expect([code, stderr]).toEqual([1, expect.stringMatching(/exports no root module.*AppModule/s)]);
});
