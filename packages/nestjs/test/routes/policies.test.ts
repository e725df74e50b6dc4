// A route's input is put together from its parameters. None of that may let a call past its policy or its approver.
import { describe, expect, it } from '@jest/globals';
import { Approval, Tool, ToolParam } from '@countersign/decorators';
import { memoryStore } from '@countersign/loop';
import {
  Body,
  Controller,
  Get,
  Inject,
  Injectable,
  Module,
  NotFoundException,
  Param,
  Post,
  Query,
  Req,
  StreamableFile,
  UseGuards,
  UsePipes,
  ValidationPipe,
} from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import { IsInt, IsOptional, IsString } from 'class-validator';
import { z } from 'zod';
import { ann, approvalIdOf, boot, mia } from '../app.js';

const allows = (canActivate) =>
  UseGuards({ canActivate: (context) => canActivate(context.switchToHttp().getRequest()) });

interface Payment {
  amount: number;
  force?: boolean;
}

class Refund {
  #limit = 100;
  @IsInt() amount!: number;

  get isLarge() {
    return this.amount > this.#limit;
  }
}

class Payout {
  @IsInt() amount!: number;

  get isLarge() {
    return this.amount > 100;
  }
}

class Paging {
  @IsOptional() @IsInt() page?: number;
}

class Money {
  constructor(readonly cents: number) {}

  get isLarge() {
    return this.cents > 100;
  }
}

const isLarge = Approval<{ isLarge: boolean }>((input) => input.isLarge);
const isOver100 = Approval<Payment>(({ amount }) => amount > 100);
const asMoney = z.object({ amount: z.number() }).transform(({ amount }) => new Money(amount));

@Controller('shops/:shopId')
class Payments {
  @Tool() @isOver100 @Post('a') classless(@Body() _payment: Payment, @Query('dry') _dry?: boolean) {}
  @Tool() @isOver100 @Post('b') inQuery(@Query() _payment: Payment) {}
  @Tool() @isOver100 @Post('bb') both(@Body() _payment: Payment, @Query() _query: object) {}
  @Tool() @isLarge @Post('c') second(@Query() _paging: Paging, @Body() _refund: Refund) {}
  @Tool() @isLarge @Post('d') alone(@Body() _refund: Refund) {}
  @Tool({ inputSchema: asMoney }) @isLarge @Post('e') transformed(@Body() _money: unknown) {}
  @Tool() @Approval<{ p: Payout }>(({ p }) => p.isLarge) @Post('f') keyed(@Body('p') _payout: Payout) {}

  @Tool() @isOver100 @Post('g') misreadKey(@Body('p') _payout: Payout) {}
  @Tool() @Approval<string[]>((list) => list.length > 2) @Post('h') misreadList(@Body() _list: string[]) {}
  @Tool() @isOver100 @Post('i') twice(@Body() _payment: Payment, @Query('amount') _amount?: number) {}
  @Tool() @UsePipes({ transform: () => 5 }) @UsePipes(new ValidationPipe()) @Post('j') scalar(
    @Body() _payout: Payout,
  ) {}

  @Tool()
  @Approval<{ page: number; total: number }>(({ page, total }) => page > 1 || total > 100)
  @Post('k')
  mistaken(@Query() _paging: Paging, @Body() _refund: Refund) {}
}

describe('a policy that was written for the type of one parameter', () => {
  const shopId = 's';

  it.each([
    ['a body with no class', 'classless', (amount) => ({ body: { amount } })],
    ['a query with no class', 'in_query', (amount) => ({ query: { amount } })],
    ['the second DTO', 'second', (amount) => ({ amount })],
    ['a DTO with a private field', 'alone', (amount) => ({ amount })],
    ['a class that a schema makes', 'transformed', (amount) => ({ amount })],
    ['a DTO under a key', 'keyed', (amount) => ({ p: { amount } })],
  ])('holds for %s', async (_, name, argsOf) => {
    const { call } = await boot({ controllers: [Payments] });
    const statusOf = async (amount) => (await call(name, { shopId, ...argsOf(amount) })).status;
    expect([await statusOf(100), await statusOf(101)]).toEqual(['ok', 'waiting']);
  });

  it.each([
    ['reads a key of one argument as an argument', 'misread_key', { p: { amount: 500 } }, /read input\.p\.amount/],
    ['reads the input as the list that the body is', 'misread_list', { body: ['a', 'b', 'c'] }, /input\.body\.length/],
    ['would take the query for the body', 'both', { body: {}, query: { amount: 1 } }, /read input\.query\.amount/],
    ['could mean two values by one name', 'twice', { body: { amount: 500 } }, /body\.amount: must be left out/],
    ['could not be shown the value', 'scalar', { amount: 500 }, /cannot be shown/],
  ])('stops the call if it %s', async (_, name, args, why) => {
    const { call, logs } = await boot({ controllers: [Payments] });
    const { status, content } = await call(name, { shopId, ...args });
    expect([status, content + logs.join()]).toEqual(['error', expect.stringMatching(why)]);
  });

  it('is warned of, once, if it reads a field that the route does not have', async () => {
    const { call, logs } = await boot({ controllers: [Payments] });
    for (const name of ['mistaken', 'mistaken', 'second']) await call(name, { shopId, amount: 500 });
    await call('classless', { shopId, body: {} });
    expect(logs).toEqual([expect.stringMatching(/Payments.mistaken: its approval policy read "total".*page, amount/)]);
  });
});

describe('the handler gets nothing that was not shown', () => {
  const manager = Approval({ approvers: ['manager'] });

  it('keeps a value that a guard adds as it was shown, and stores no object that it adds', async () => {
    let payTo = 'first';
    const paid: object[] = [];
    @Controller()
    class Payouts {
      @Tool() @manager @allows(({ body }) => Object.assign(body, { payTo, user: { hash: 'secret' } })) @Post() pay(
        @Body() payout: Payout,
      ) {
        paid.push({ ...payout });
      }
    }
    const { runtime, call } = await boot({ controllers: [Payouts], options: { worker: false } });
    const calls = [await call('pay', { amount: 1 }), await call('pay', { amount: 2 })];
    for (const result of calls) {
      expect((await runtime.approvals.approve(approvalIdOf(result), { by: mia })).input).toEqual({
        amount: expect.any(Number),
        payTo: 'first',
      });
    }
    await runtime.resume(calls[0].sessionId);
    payTo = 'second';
    await runtime.resume(calls[1].sessionId);
    expect(paid).toEqual([1, 2].map((amount) => ({ amount, payTo: 'first', user: { hash: 'secret' } })));
  });

  describe('on a route that takes only a DTO', () => {
    class Priced {
      @IsInt() amount!: number;
      @IsOptional() @IsInt() fee?: number;
    }

    async function waiting(guard: (request) => unknown, approvers: object = ['manager']) {
      const paid: object[] = [];
      @Controller()
      class Payouts {
        @Tool() @Approval({ approvers, editable: ['amount'] }) @allows(guard) @Post() pay(@Body() priced: Priced) {
          paid.push({ ...priced });
        }
      }
      const { runtime, call } = await boot({ controllers: [Payouts], options: { worker: false } });
      const result = await call('pay', { amount: 500 });
      return {
        paid,
        approve: (edit?) => runtime.approvals.approve(approvalIdOf(result), { by: mia, edit }),
        reject: () => runtime.approvals.reject(approvalIdOf(result), { by: mia }),
        resume: async () => (await runtime.resume(result.sessionId)).calls[0],
      };
    }

    it.each([
      ['caps a field', { amount: 100 }, 'amount'],
      ['fills a field', { fee: 5 }, 'fee'],
      ['adds a key', { hold: true }, 'hold'],
    ])('denies a call if a guard now %s', async (_, change, field) => {
      let changes = {};
      const { approve, resume, paid } = await waiting(({ body }) => Object.assign(body, changes));
      await approve();
      changes = change;
      expect([(await resume()).content, paid]).toEqual([expect.stringContaining(`${field} differs`), []]);
    });

    it('refuses an edit that a field which a guard derives would not follow', async () => {
      const { approve } = await waiting(({ body }) => Object.assign(body, { fee: body.amount / 10 }));
      await expect(approve({ amount: 100 })).rejects.toThrow(/would also change fee/);
    });

    it('can only be rejected while the input that an approver rule needs cannot be made', async () => {
      let isAllowed = true;
      const { approve, reject } = await waiting(
        ({ body }) => body.amount && isAllowed,
        () => true,
      );
      isAllowed = false;
      await expect(approve()).rejects.toThrow(/can only be rejected/);
      expect((await reject()).status).toBe('rejected');
    });
  });

  it("keeps a guard's message from the log if the tool has a sensitive field", async () => {
    @Controller()
    class Cards {
      @Tool({ sensitive: ['card'] })
      @allows(({ params }) => Promise.reject(new NotFoundException(`No card ${params.card}.`)))
      @Get(':card')
      read(@Param('card') _card: string) {}
    }
    const { runtime, call } = await boot({ controllers: [Cards] });
    const { status, callId } = await call('read', { card: 'SECRET' });
    expect([status, JSON.stringify(await runtime.audit.get(callId))]).toEqual([
      'denied',
      expect.not.stringContaining('SECRET'),
    ]);
  });

  it('takes a key that the schema strips off the request', async () => {
    @Controller()
    class Payouts {
      @Tool({ inputSchema: z.object({ amount: z.number(), to: z.array(z.object({})) }) }) @Post() pay(
        @Body() _payout: unknown,
        @Req() { body },
      ) {
        return body;
      }
    }
    const { call } = await boot({ controllers: [Payouts] });
    expect((await call('pay', { amount: 1, payTo: 'x', to: [{ iban: 'x' }] })).value).toEqual({ amount: 1, to: [{}] });
  });

  it('refuses another id inside a body that has no class', async () => {
    @Controller()
    class Rows {
      @Tool() @Post(':id') save(@Param('id') _id: string, @Body() _row: object) {}
    }
    const { call } = await boot({ controllers: [Rows] });
    const statusOf = async (id) => (await call('save', { id: '7', body: { id } })).status;
    expect([await statusOf(7), await statusOf('8')]).toEqual(['ok', 'error']);
  });

  it('does not start with two names for one key of the request', async () => {
    class Ids {
      @IsString() id!: string;
    }
    @Controller()
    class Rows {
      @Tool() @Get(':id') read(@Param('id') @ToolParam({ name: 'row' }) _id: string, @Param() _ids: Ids) {}
    }
    await expect(boot({ controllers: [Rows] })).rejects.toThrow(/"id" and "row" are both the request's params.id/);
  });

  it('shows the id that a pipe finds nothing for', async () => {
    @Controller()
    class Rows {
      @Tool() @manager @Post(':id') drop(@Param('id', { transform: () => null }) _row: object) {}
    }
    const { runtime, call } = await boot({ controllers: [Rows] });
    expect((await runtime.approvals.get(approvalIdOf(await call('drop', { id: '7' })))).input).toEqual({ id: '7' });
  });
});

describe('a route that takes only a DTO', () => {
  const ran: unknown[] = [];
  const isMember = ({ params }) => !params.shopId || params.shopId === 'mine';

  @Controller('shops/:shopId')
  class Shops {
    constructor(@Inject(REQUEST) private readonly request) {}

    @Tool() @allows(isMember) @Post('a') lenient(@Body() _payout: Payout) {
      ran.push('lenient');
    }
    @Tool() @allows(({ params }) => params.shopId === 'mine') @Post('b') strict() {}
    @Tool() @Post('c') scoped() {
      ran.push(this.request.params.shopId);
    }
    @Tool() @Post('d') unread() {}
    @Tool() @allows(({ params }) => isMember({ params: { ...params } })) @Post('dd') spread() {}
    @Tool()
    @Approval({ approvers: ['manager'] })
    @allows((request) => isMember(request) && (request.body.amount = 0) === 0)
    @Post('e')
    pay(@Body() { amount }: Payout) {
      ran.push(amount);
    }
    @Tool() @allows(() => false) @allows(({ body }) => JSON.stringify(body)) @Post('f') admin(
      @Body() _payout: Payout,
    ) {}
  }

  it('does not run without a path parameter that a guard reads', async () => {
    const { call } = await boot({ controllers: [Shops] });
    for (const [name, args] of [
      ['lenient', { amount: 1 }],
      ['strict', {}],
      ['spread', {}],
    ] as const) {
      expect([name, (await call(name, args)).content]).toEqual([name, expect.stringMatching(/shopId:? is required/)]);
    }
    expect([(await call('unread')).status, ran]).toEqual(['ok', []]);
  });

  it('warns once, and does not fail, if only the handler reads it', async () => {
    const { call, logs } = await boot({ controllers: [Shops] });
    expect([(await call('scoped')).status, (await call('scoped')).status, ran.splice(0).length]).toEqual([
      'ok',
      'ok',
      2,
    ]);
    expect(logs).toEqual([expect.stringMatching(/Shops.scoped: the app read the path parameter "shopId"/)]);
  });

  it('runs a request from before guards saw the arguments, as it was approved', async () => {
    @Injectable()
    class Before {
      @Tool() @Approval({ approvers: ['manager'] }) pay(_payout: Payout) {}
    }
    const options = { store: memoryStore(), worker: false as const };
    const result = await (await boot({ providers: [Before], options })).call('pay', { amount: 9 });
    const { runtime } = await boot({ controllers: [Shops], options });
    await runtime.approvals.approve(approvalIdOf(result), { by: mia });
    await runtime.resume(result.sessionId);
    expect(ran.splice(0)).toEqual([9]);
  });

  it('stays hidden by a guard that comes after one that only logs the body', async () => {
    expect(await (await boot({ controllers: [Shops] })).offered(ann)).not.toContain('admin');
  });

  it("keeps the fields that have no group, and the rules of the pipe's groups", async () => {
    class Item {
      @IsString() name!: string;
      @IsOptional() @IsInt({ groups: ['create'] }) count?: number;
    }
    @Controller()
    class Items {
      @Tool() @UsePipes(new ValidationPipe({ groups: ['create'] })) @Post() add(@Body() _item: Item) {}
    }
    const { call } = await boot({ controllers: [Items] });
    expect([(await call('add', { name: 'a', count: 1 })).status, (await call('add', { name: 'a' })).status]).toEqual([
      'ok',
      'error',
    ]);
  });
});

it('says that a download ran, and gives the model none of its stream', async () => {
  @Controller()
  class Files {
    @Tool() @Get(':id') async download(@Param('id') _id: string) {
      return new StreamableFile(Buffer.from('x'));
    }
  }
  const { call } = await boot({ controllers: [Files] });
  expect((await call('download', { id: '1' })).content).toMatch(/^The call ran\. Its result is a file/);
});

it('warns at start-up of middleware and of a host, which protect no tool', async () => {
  @Controller({ host: 'admin.example.com' })
  class Admin {
    @Tool() @Get('a') open() {}
    @Tool() @allows(() => true) @Get('b') guarded() {}
  }
  @Module({ controllers: [Admin] })
  class AdminModule {
    configure() {}
  }
  expect((await boot({ imports: [AdminModule] })).logs).toEqual([
    expect.stringMatching(/^Middleware, such as that of AdminModule.*no guard: Admin.open\. /),
    expect.stringMatching(/^Admin: the controller's host option/),
  ]);
});
