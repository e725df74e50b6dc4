import { beforeEach, describe, expect, it } from '@jest/globals';
import { Approval, Tool, ToolParam } from '@countersign/decorators';
import { memoryStore } from '@countersign/loop';
import {
  Body,
  Controller,
  createParamDecorator,
  DefaultValuePipe,
  Injectable,
  NotFoundException,
  Param,
  ParseArrayPipe,
  ParseIntPipe,
  Patch,
  Post,
  Query,
  UnauthorizedException,
  UseGuards,
  UseInterceptors,
} from '@nestjs/common';
import { IsInt, IsOptional, IsString } from 'class-validator';
import { ann, approvalIdOf, boot, mia } from '../app.js';

const requestOf = (context) => context.switchToHttp().getRequest();
const CurrentUser = createParamDecorator((_, context) => requestOf(context).user);

let seen: unknown[][];
let owned: Set<string>;
let rows: Map<string, { id: string; status: string }>;
let counter: number;
let decoratorFailure: Error | undefined;

beforeEach(() => {
  seen = [];
  owned = new Set(['7', '8']);
  rows = new Map([['7', { id: '7', status: 'open' }]]);
  counter = 0;
  decoratorFailure = undefined;
});

const owner = { canActivate: (context) => owned.has(requestOf(context).params.id) };
const orderById = { transform: (id) => structuredClone(rows.get(id)) ?? Promise.reject(new NotFoundException('Gone')) };
const Flaky = createParamDecorator(() => (decoratorFailure ? Promise.reject(decoratorFailure) : 'loaded'));
const stamping = {
  intercept(context, next) {
    requestOf(context).body.tenant = 'acme';
    return next.handle();
  },
};

class Refund {
  @IsInt() amount!: number;
  @IsString() key = `key-${++counter}`;
  @IsOptional() @IsString() tenant?: string;

  get isLarge() {
    return this.amount > 100;
  }
}

@Controller('orders')
class Orders {
  @Tool()
  @Approval<Refund & { id: number }>({
    when: (input) => input instanceof Refund && input.isLarge && structuredClone(input).id > 0,
    summary: ({ id, amount }) => `Refund ${amount} of order ${id + 0}`,
    approvers: ['manager'],
    editable: ['id', 'amount'],
  })
  @UseGuards(owner)
  @Post(':id/refunds')
  refund(@Param('id', ParseIntPipe) id: number, @Body() refund: Refund, @CurrentUser() user: object) {
    seen.push([id, { ...refund }, user]);
  }

  @Tool()
  @Approval({ approvers: ['manager'] })
  @Patch(':id/cancel')
  cancel(@Param('id', orderById) order: object, @Flaky() extra: string) {
    seen.push([order, extra]);
  }

  @Tool()
  @Approval({ approvers: ['manager'] })
  @Post('batch')
  batch(
    @Body(new ParseArrayPipe({ items: Refund })) refunds: Refund[],
    @Query('run', new DefaultValuePipe(1)) run: number,
  ) {
    seen.push([refunds.map(({ key }) => key), run]);
  }

  @Tool()
  @Approval({ approvers: ['manager'] })
  @Post('numbered')
  numbered(@Query('n', { transform: (n) => n ?? ++counter }) n: string) {
    seen.push([n]);
  }

  @Tool()
  @Approval({ approvers: ['manager'] })
  @Post('cards/:number')
  card(@Param('number') @ToolParam({ name: 'card', sensitive: true }) number: string) {
    seen.push([number]);
  }

  @Tool()
  @UseInterceptors(stamping)
  @Post(':id/stamped')
  stamped(@Param('id') id: string, @Body() refund: Refund) {
    seen.push([id, refund.tenant]);
  }

  @Tool()
  @UseInterceptors(stamping)
  @Post('stamped')
  stampedAlone(@Body() refund: Refund) {
    seen.push([refund.tenant]);
  }
}

async function open(options = {}) {
  const app = await boot({ controllers: [Orders], options: { worker: false, ...options } });
  const { runtime, call } = app;
  async function ask(name, args) {
    const result = await call(name, args);
    const id = approvalIdOf(result);
    return {
      view: () => runtime.approvals.get(id, { for: mia }),
      approve: (edit?) => runtime.approvals.approve(id, { by: mia, edit }),
      resume: async () => (await runtime.resume(result.sessionId)).calls[0]!,
      record: () => runtime.audit.get(result.callId),
    };
  }
  return { ...app, ask };
}

describe('a route that waits for approval', () => {
  it("shows one flat input, on which the DTO's getters work, and runs with the defaults that were shown", async () => {
    const { ask, call } = await open();
    const request = await ask('refund', { id: 7, amount: 250 });
    const { input, summary } = await request.view();
    expect([input, summary]).toEqual([{ id: 7, amount: 250, key: expect.any(String) }, 'Refund 250 of order 7']);
    await request.approve();
    await request.resume();
    expect(seen).toEqual([[7, { amount: 250, key: input.key }, ann]]);
    expect((await call('refund', { id: 7, amount: 5 })).status).toBe('ok');
  });

  it("asks the guards about an approver's edit, as the requester", async () => {
    const request = await (await open()).ask('refund', { id: 7, amount: 250 });
    await expect(request.approve({ id: 9 })).rejects.toMatchObject({ code: 'invalid_edit' });
    await request.approve({ id: 8 });
    await request.resume();
    expect(seen.map(([id]) => id)).toEqual([8]);
  });

  it('is denied if the requester no longer owns the row', async () => {
    const request = await (await open()).ask('refund', { id: 7, amount: 250 });
    await request.approve();
    owned.clear();
    expect([await request.resume(), seen]).toMatchObject([{ status: 'denied', reason: 'forbidden' }, []]);
  });

  it('pins the id that a pipe looks up, and loads the entity again at the start', async () => {
    const request = await (await open()).ask('cancel', { id: '7' });
    expect((await request.view()).input).toEqual({ id: '7' });
    await request.approve();
    rows.set('7', { id: '7', status: 'shipped' });
    await request.resume();
    expect(seen).toEqual([[{ id: '7', status: 'shipped' }, 'loaded']]);
  });

  it('is denied if that entity is gone', async () => {
    const request = await (await open()).ask('cancel', { id: '7' });
    await request.approve();
    rows.clear();
    expect([await request.resume(), seen]).toMatchObject([
      { status: 'denied', content: expect.stringMatching(/Gone/) },
      [],
    ]);
  });

  it('stays approved while a parameter decorator fails', async () => {
    const request = await (await open()).ask('cancel', { id: '7' });
    await request.approve();
    decoratorFailure = new Error('The database is down.');
    expect([(await request.resume()).status, seen.length]).toEqual(['waiting', 0]);
    decoratorFailure = undefined;
    expect([(await request.resume()).status, seen.length]).toEqual(['ok', 1]);
  });

  it("keeps the defaults of a list's items", async () => {
    const request = await (await open()).ask('batch', { body: [{ amount: 1 }, { amount: 2 }] });
    const { input } = await request.view();
    await request.approve();
    await request.resume();
    expect(seen).toEqual([[input.body.map(({ key }) => key), 1]]);
  });

  it('is denied if a pipe fills in another value than was approved', async () => {
    const request = await (await open()).ask('numbered', {});
    await request.approve();
    expect([await request.resume(), seen]).toMatchObject([{ status: 'denied', reason: 'changed' }, []]);
  });

  it('hides a sensitive path parameter, under the name that @ToolParam gives it', async () => {
    const request = await (await open()).ask('card', { card: '4111111111111111' });
    await request.approve();
    await request.resume();
    expect(seen).toEqual([['4111111111111111']]);
    expect(JSON.stringify(await request.record())).not.toContain('4111');
  });
});

describe('an interceptor that changes the arguments', () => {
  it('stops the call, since the handler would run without the change', async () => {
    const { call, logs } = await open();
    expect(await call('stamped', { id: '7', amount: 1 })).toMatchObject({
      status: 'error',
      content: expect.stringMatching(/did not run/),
    });
    expect([seen, logs.join()]).toEqual([
      [],
      expect.stringMatching(/Orders.stamped: an interceptor changed.*guard or a pipe/),
    ]);
  });

  it('gives one warning on a route that takes only a DTO', async () => {
    const { call, logs } = await open();
    for (const amount of [1, 2]) await call('stamped_alone', { amount });
    expect([seen, logs]).toEqual([[[undefined], [undefined]], [expect.stringMatching(/the change has no effect/)]]);
  });
});

describe('the request option', () => {
  it('gives the handler a user that is loaded at the start, and never stored', async () => {
    const store = memoryStore();
    let secret = 'first-secret';
    const request = await (
      await open({ store, request: ({ id }) => ({ user: { id, secret } }) })
    ).ask('refund', { id: 7, amount: 250 });
    await request.approve();
    secret = 'second-secret';
    const { sessionId } = await request.resume();
    expect(seen[0]![2]).toEqual({ id: 'ann', secret: 'second-secret' });
    const log = JSON.stringify(await store.read(sessionId));
    expect([log.includes('250'), log.includes('-secret')]).toEqual([true, false]);
  });

  it.each([
    ['gives no user', () => ({ user: null })],
    ['gives nothing', () => undefined],
    ['throws a 4xx', () => Promise.reject(new UnauthorizedException())],
  ])('denies the call, and offers no tool, if it %s', async (_, gone) => {
    let request = () => ({});
    const { ask, offered } = await open({ request: () => request() });
    const waiting = await ask('refund', { id: 7, amount: 250 });
    await waiting.approve();
    request = gone;
    expect([await waiting.resume(), await offered(ann), seen]).toMatchObject([{ reason: 'forbidden' }, [], []]);
  });

  it('spends no approval if it fails', async () => {
    let isDown = false;
    const { ask } = await open({ request: () => (isDown ? Promise.reject(new Error('Down.')) : {}) });
    const waiting = await ask('refund', { id: 7, amount: 250 });
    await waiting.approve();
    isDown = true;
    expect((await waiting.resume()).status).toBe('waiting');
    isDown = false;
    expect([(await waiting.resume()).status, seen.length]).toEqual(['ok', 1]);
  });

  it('is asked once for a listing and once for a call', async () => {
    const { offered, call } = await open({ request: async () => ((counter += 100), {}) });
    const before = counter;
    await offered(ann);
    await call('stamped_alone', { amount: 1, key: 'k' });
    expect(Math.floor((counter - before) / 100)).toBe(2);
  });

  it('cannot replace the arguments that guards judge', async () => {
    const { call, logs } = await open({ request: () => ({ params: { id: '7' } }) });
    expect([(await call('refund', { id: 9, amount: 1 })).status, seen]).toEqual(['error', []]);
    expect(logs.join()).toMatch(/request\(\) gave "params"/);
  });
});

describe('a route that takes only a DTO, under a path with parameters', () => {
  const policy = Approval({ approvers: ['manager'], editable: ['amount'] });

  @Injectable()
  class Before {
    @Tool() @policy pay(refund: Refund) {
      seen.push(['before', refund]);
    }
  }

  @Controller('shops/:shopId')
  class After {
    @Tool() @policy @Post() pay(@Body() refund: Refund) {
      seen.push([refund instanceof Refund, { ...refund }]);
    }
  }

  it('gains no required field', async () => {
    const { runtime } = await boot({ controllers: [After] });
    const [{ inputSchema }] = await runtime.tools({ principal: ann });
    expect([Object.keys(inputSchema.properties), inputSchema.required]).toEqual([
      ['shopId', 'amount', 'key', 'tenant'],
      ['amount'],
    ]);
  });

  it('runs a request that was made with the schema of the DTO alone', async () => {
    const store = memoryStore();
    const result = await (
      await boot({ providers: [Before], options: { store, worker: false } })
    ).call('pay', { amount: 9 });
    const { runtime } = await boot({ controllers: [After], options: { store, worker: false } });
    const { input } = await runtime.approvals.approve(approvalIdOf(result), { by: mia, edit: { amount: 8 } });
    await runtime.resume(result.sessionId);
    expect(seen).toEqual([[true, { amount: 8, key: input.key }]]);
  });
});
