import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, describe, expect, it } from '@jest/globals';
import { BaseTool, defineTool } from '@countersign/core';
import { Approval, Param, Tool, ToolContext } from '@countersign/decorators';
import { memoryStore } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';
import { CountersignModule, ToolRuntime } from '@countersign/nestjs';
import { sqliteStore } from '@countersign/store';
import * as Nest from '@nestjs/common';
import { Body, Controller, Injectable, Module, Post, UseGuards } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import { IsInt } from 'class-validator';
import { ann, approvalIdOf, boot, gate, guest, mia, Roles, RolesGuard } from './app.js';

const folder = mkdtempSync(join(tmpdir(), 'countersign-nest-'));
afterAll(() => rmSync(folder, { recursive: true }));

class RefundDto {
  @IsInt() amount!: number;
}

@Injectable()
class Ledger {
  readonly rows: number[] = [];
}

@Injectable()
class OrderTools {
  constructor(private readonly ledger: Ledger) {}

  @Tool()
  @UseGuards(RolesGuard)
  @Roles('agent')
  @Approval<RefundDto>({ when: ({ amount }) => amount > 100, approvers: ['manager'] })
  refund(input: RefundDto) {
    this.ledger.rows.push(input.amount);
    return 'refunded';
  }
}

@Module({ providers: [Ledger, OrderTools] })
class Orders {}

@Tool()
class WordCount {
  @Param() text!: string;
  execute() {
    return this.text.split(' ').length;
  }
}

describe('discovery', () => {
  it('starts with no options and no HTTP server', async () => {
    @Module({ imports: [CountersignModule.forRoot(), Orders] })
    class App {}
    const app = await NestFactory.createApplicationContext(App, { logger: false, abortOnError: false });
    try {
      await app.get(ToolRuntime).call({ name: 'refund', arguments: { amount: 5 }, principal: ann });
      expect(app.get(Ledger).rows).toEqual([5]);
    } finally {
      await app.close();
    }
  });

  it('finds tools on factories, values, controllers, annotated classes and BaseTools, each once', async () => {
    class Made {
      @Tool() made() {}
    }
    class Valued {
      @Tool() valued() {}
    }
    @Controller()
    class Routes {
      @Post() @Tool() routed(@Body() input: RefundDto) {
        return input.amount;
      }
    }
    class Clock extends BaseTool {
      name = 'clock';
      description = '';
      inputSchema = {};
      call() {}
    }
    const { offered, call } = await boot({
      imports: [Orders],
      controllers: [Routes],
      providers: [
        WordCount,
        Clock,
        { provide: 'made', useFactory: async () => new Made() },
        { provide: 'valued', useValue: new Valued() },
        { provide: 'alias', useExisting: 'made' },
        { provide: 'again', useFactory: (made: Made) => made, inject: ['made'] },
      ],
      options: {
        tools: [WordCount, OrderTools, defineTool({ name: 'late', inputSchema: {} })],
        handlers: { late: () => 'bound' },
      },
    });
    expect(await offered(ann)).toEqual(['clock', 'late', 'made', 'refund', 'routed', 'valued', 'word_count']);
    expect(await call('word_count', { text: 'a b' })).toMatchObject({ value: 2 });
    expect(await call('routed', { amount: 3 })).toMatchObject({ value: 3 });
    expect(await call('late')).toMatchObject({ value: 'bound' });
    expect(await call('made')).toMatchObject({ status: 'ok' });
  });

  it('takes its options from forRootAsync', async () => {
    @Module({ providers: [{ provide: 'reply', useValue: 'Hello.' }], exports: ['reply'] })
    class Config {}
    const useFactory = async (text: string) => ({ model: scriptedModel([{ text }]) });
    const imports = [CountersignModule.forRootAsync({ imports: [Config], inject: ['reply'], useFactory })];
    const { runtime } = await boot({ imports, options: false });
    expect(await runtime.run({ input: 'Hi' })).toMatchObject({ text: 'Hello.' });
  });

  it('lets a tool provider inject the runtime, also for use in its own hook', async () => {
    @Injectable()
    class Relay {
      known = 0;
      constructor(private readonly runtime: ToolRuntime) {}
      async onModuleInit() {
        this.known = (await this.runtime.tools({ principal: ann })).length;
      }
      @Tool() async relay(input: RefundDto, { principal }: ToolContext) {
        return (await this.runtime.call({ name: 'refund', arguments: { ...input }, principal })).status;
      }
    }
    const { app, call } = await boot({ imports: [Orders], providers: [Relay] });
    expect(app.get(Relay).known).toBe(2);
    expect(await call('relay', { amount: 1 })).toMatchObject({ value: 'ok' });
    expect(await call('relay', { amount: 2 }, guest)).toMatchObject({ value: 'denied' });
    expect(app.get(Ledger).rows).toEqual([1]);
  });

  it('lists every wrong declaration at start-up', async () => {
    @Injectable()
    class Wrong {
      @Approval() unguarded() {}
      @Tool() byId(@Nest.Param('id') _input: RefundDto) {}
    }
    await expect(boot({ providers: [Wrong], options: { agents: { a: { tools: ['gone'] } } } })).rejects.toThrow(
      /Wrong.unguarded: @Approval has no effect[^]*Wrong.byId: parameter 1 has one of Nest's[^]*no tool "gone"/,
    );
  });

  it.each([
    ['a misspelt option', { options: { skipGuard: [] } as object }, /has no option "skipGuard"/],
    ['a second import', { imports: [CountersignModule.forRoot({ repair: false })] }, /imported more than once/],
    [
      'a class provided twice',
      { imports: [Orders], providers: [Ledger, OrderTools] },
      /OrderTools has tools, and is provided in/,
    ],
    ['a wrong worker option', { options: { worker: { concurrency: 0 } } }, /concurrency must be/],
  ])('does not start with %s', async (_, setup, message) => {
    await expect(boot(setup)).rejects.toThrow(message);
  });
});

describe('@nestjs/testing', () => {
  const mock = { refund: () => 'mocked' };
  class Mock {
    refund = mock.refund;
  }

  it.each([
    ['useValue', mock],
    ['useClass', Mock],
    ['useFactory', { factory: () => mock }],
  ] as const)('keeps the schema, guards and approval of a provider overridden by %s', async (how, replacement) => {
    const { call } = await boot({
      imports: [Orders],
      override: (b) => b.overrideProvider(OrderTools)[how](replacement as never),
    });
    expect(await call('refund', { amount: 1 })).toMatchObject({ value: 'mocked' });
    expect(await call('refund', { amount: 250 })).toMatchObject({ status: 'waiting' });
    expect(await call('refund', { amount: 1 }, guest)).toMatchObject({ status: 'denied' });
  });

  it('honours overrideGuard and the override of a dependency', async () => {
    const rows: number[] = [];
    const { call } = await boot({
      imports: [Orders],
      override: (b) =>
        b
          .overrideGuard(RolesGuard)
          .useValue({ canActivate: () => true })
          .overrideProvider(Ledger)
          .useValue({ rows }),
    });
    await call('refund', { amount: 1 }, guest);
    expect(rows).toEqual([1]);
  });

  it('serves a module that was compiled and never started', async () => {
    const module = await Test.createTestingModule({ imports: [CountersignModule.forRoot(), Orders] }).compile();
    await module.get(ToolRuntime).call({ name: 'refund', arguments: { amount: 5 }, principal: ann });
    expect(module.get(Ledger).rows).toEqual([5]);
    await module.close();
  });
});

describe.each(['express', 'fastify'] as const)('two endpoints on %s', (platform) => {
  it("public neither lists nor runs admin's tools", async () => {
    @Controller()
    class Chat {
      constructor(private readonly runtime: ToolRuntime) {}
      @Post(':agent') async chat(@Nest.Param('agent') agent: string) {
        return (await this.runtime.run({ input: 'Refund 5', principal: ann, agent })).calls;
      }
    }
    const turn = [{ toolCalls: [{ name: 'refund', arguments: { amount: 5 } }] }, { text: 'Done.' }];
    const model = scriptedModel([...turn, ...turn]);
    const agents = { public: { tools: ['word_count'] }, admin: { tools: ['refund'] } };
    const { app } = await boot({
      platform,
      imports: [Orders],
      controllers: [Chat],
      options: { tools: [WordCount], model, agents },
    });
    await app.listen(0, '127.0.0.1');
    const post = async (path: string) => (await fetch(`${await app.getUrl()}/${path}`, { method: 'POST' })).json();

    expect(await post('public')).toMatchObject([{ error: { code: 'unknown_tool' } }]);
    expect(model.requests[0]!.tools.map(({ name }) => name)).toEqual(['word_count']);
    expect(app.get(Ledger).rows).toEqual([]);
    expect(await post('admin')).toMatchObject([{ status: 'ok' }]);
    expect(app.get(Ledger).rows).toEqual([5]);
  });
});

describe('the worker', () => {
  it.each([
    ['the default store', () => undefined],
    ['SQLite', () => sqliteStore(join(folder, 'worker.db'))],
  ])('continues a decided session by itself on %s', async (_, store) => {
    const answered = gate();
    const model = scriptedModel([
      { toolCalls: [{ name: 'refund', arguments: { amount: 250 } }] },
      () => (answered.release(), { text: 'Done.' }),
    ]);
    const { app, runtime } = await boot({ imports: [Orders], options: { model, store: store() } });
    const { approvals } = await runtime.run({ input: 'Refund', principal: ann });
    await runtime.approvals.approve(approvals[0]!.id, { by: mia });
    await answered.passed;
    expect(app.get(Ledger).rows).toEqual([250]);
  });

  it('starts after the providers are ready, and drains before any is destroyed', async () => {
    const order: string[] = [];
    const started = gate();
    @Injectable()
    class Slow {
      async onApplicationBootstrap() {
        await sleep(20);
        order.push('ready');
      }
      @Tool() @Approval() async slow() {
        order.push('started');
        started.release();
        await sleep(50);
        order.push('finished');
      }
      onModuleDestroy() {
        order.push('destroyed');
      }
    }
    const store = memoryStore();
    const first = await boot({ providers: [Slow], options: { store, worker: false } });
    await first.runtime.approvals.approve(approvalIdOf(await first.call('slow')), { by: ann });
    await first.close();
    expect(order.splice(0)).toEqual(['ready', 'destroyed']);

    const second = await boot({ providers: [Slow], options: { store } });
    await started.passed;
    await second.close();
    expect(order).toEqual(['ready', 'started', 'finished', 'destroyed']);
  });
});
