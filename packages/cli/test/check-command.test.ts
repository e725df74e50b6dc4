import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from '@jest/globals';
import ts from 'typescript';
import { desk } from './command.js';

const compilerOptions = {
  strict: true,
  module: 'NodeNext',
  target: 'ES2022',
  lib: ['ES2022'],
  types: [],
  experimentalDecorators: true,
  emitDecoratorMetadata: true,
};

function project(source: string) {
  const made = desk({ COUNTERSIGN_APP: 'app.js' });
  const write = (name: string, text: string) => writeFileSync(join(made.folder, name), text);
  symlinkSync(fileURLToPath(new URL('../../../node_modules', import.meta.url)), join(made.folder, 'node_modules'));
  write('package.json', '{ "type": "module" }');
  write('tsconfig.json', JSON.stringify({ compilerOptions }));
  write('app.ts', source);
  const emit = { ...compilerOptions, module: 'ESNext' } as never;
  write('app.js', ts.transpileModule(source, { compilerOptions: emit }).outputText);
  return made;
}

it.concurrent('fails a hidden tool whose optional field is required in its schema', async () => {
  const { code, value } = await project(`
    import { Param, Tool } from '@countersign/decorators';
    @Tool({ name: 'greet', description: 'Greet someone.' })
    class Greet {
      @Param('A title.') title?: string;
      execute() { return this.title; }
    }
    export default { tools: [Greet], authorize: () => false };
  `).json('check', '--target', 'anthropic');
  expect(value).toMatchObject({
    compared: ['greet'],
    findings: [{ severity: 'error', check: 'types', place: expect.stringContaining('Greet.title') }],
  });
  expect(code).toBe(1);
});

it.concurrent('reports what a provider would refuse', async () => {
  const { run } = project(`
    import { defineTool } from '@countersign/core';
    export default Array.from({ length: 200 }, (_, i) => defineTool({ name: 't' + i, inputSchema: {}, handler() {} }));
  `);
  const result = await run('check', '--no-types', '--target', 'openai');
  expect(result).toMatchObject({ code: 1, stdout: expect.stringMatching(/^error \[openai\]/m) });
  expect((await run('check', '--target', 'other')).code).toBe(2);
});

it.concurrent("writes a type's schema", async () => {
  const { run, folder } = project('export interface Query {\n/** What to find. */\ntext: string; page?: number }');
  expect((await run('schema', 'app.ts', 'Query', '--out', 'out/query.json')).code).toBe(0);
  expect(JSON.parse(readFileSync(join(folder, 'out/query.json'), 'utf8'))).toMatchObject({
    properties: { text: { type: 'string', description: 'What to find.' } },
    required: ['text'],
  });
});

it.concurrent("compares each of a route's DTOs, and neither the current user nor what the path decides", async () => {
  const { json } = project(`
    import { Tool } from '@countersign/decorators';
    import { CountersignModule } from '@countersign/nestjs';
    import { Body, Controller, createParamDecorator, Module, Param, Patch, Query } from '@nestjs/common';
    import { NestFactory } from '@nestjs/core';
    import { IsOptional, IsString } from 'class-validator';
    const CurrentUser = createParamDecorator(() => undefined);
    class User { email!: string; }
    class Change { @IsOptional() @IsString() id?: string; @IsString() note?: string; }
    class Options { @IsString() mode?: string; }
    @Controller('orders') class Orders {
      @Tool() @Patch(':id')
      update(@CurrentUser() user: User, @Param('id') id: string, @Body() change: Change, @Query() options: Options) {}
    }
    @Module({ imports: [CountersignModule.forRoot({ worker: false })], controllers: [Orders] }) class App {}
    export default () => NestFactory.createApplicationContext(App, { logger: false });`);
  const { compared, findings } = (await json('check', '--target', 'openai')).value;
  const places = findings.filter(({ check }) => check === 'types').map(({ place }) => place.split(' ')[1]);
  expect([compared, places]).toEqual([['update'], ['Change.note', 'Options.mode']]);
});
