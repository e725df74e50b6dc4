import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from '@jest/globals';
import { Approval, Tool } from '@countersign/decorators';
import { CountersignModule, ToolRuntime } from '@countersign/nestjs';
import { sqliteStore } from '@countersign/store';
import { Controller, Headers, Inject, Injectable, Post, UseGuards, UseInterceptors, UsePipes } from '@nestjs/common';
import { IsInt, IsString } from 'class-validator';
import { ann, boot, bob, gate, mia } from './app.js';
import { ClsModule, ClsService, ClsServiceManager } from './nestjs-cls.js';

const USERS = { ann, bob, mia, max: { id: 'max', roles: ['manager'], tenant: 'globex' } };
const ROUNDS = 5;
const folder = mkdtempSync(join(tmpdir(), 'countersign-context-'));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

/** A tool call has `user` and no headers, and an HTTP request here has the reverse. */
const userOf = (request) => request.user ?? USERS[request.headers['x-user']];
const enter = (cls, request) => cls.set('user', userOf(request));
const fromContext = (cls, context) => enter(cls, context.switchToHttp().getRequest());
const CLS_OPTIONS = {
  middleware: { mount: true, setup: enter },
  guard: { mount: true, setup: fromContext },
  interceptor: { mount: true, setup: fromContext },
};

class Payment {
  @IsString() requester!: string;
  @IsInt() amount!: number;
}

/**
 * Ann and Bob, of two tenants, ask for payments. Their managers then edit and approve them, both at once, and the
 * worker pays. Gives the user that each step found in its context, from the first approval on.
 */
async function payAcrossTenants(mount, contextOf) {
  const seen = [];
  const note = (step, requester) => seen.push({ step, requester, user: ClsServiceManager.getClsService().get('user') });
  const requesterIn = (context) => context.switchToHttp().getRequest().user.id;
  let paid = [];
  let bothPaid;

  @Injectable()
  class Payments {
    @Tool()
    @Approval({ approvers: ['manager'], editable: ['amount'] })
    @UseGuards({ canActivate: (context) => note('guard', requesterIn(context)) > 0 })
    @UsePipes({ transform: (input) => (note('pipe', input.requester), input) })
    @UseInterceptors({ intercept: (context, next) => (note('interceptor', requesterIn(context)), next.handle()) })
    async pay({ requester, amount }: Payment) {
      // Both handlers are running before either looks.
      if (paid.push(amount) === 2) bothPaid.release();
      await bothPaid.passed;
      note('handler', requester);
    }
  }
  @Controller()
  class Api {
    constructor(@Inject(ToolRuntime) private readonly runtime) {}
    @Post('pay') pay(@Headers('x-user') requester) {
      return this.runtime.call({ name: 'pay', arguments: { requester, amount: 250 }, principal: USERS[requester] });
    }
  }
  const { app } = await boot({
    options: false,
    imports: [
      ClsModule.forRoot({ global: true, [mount]: CLS_OPTIONS[mount] }),
      CountersignModule.forRootAsync({
        inject: [ClsService],
        useFactory: (cls) => ({
          store: sqliteStore(join(mkdtempSync(join(folder, 'app-')), 'store.db')),
          context: contextOf?.(cls),
        }),
      }),
    ],
    providers: [Payments],
    controllers: [Api, Decisions],
  });
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();
  const post = async (user, path, headers) =>
    (await fetch(url + path, { method: 'POST', headers: { 'x-user': user, ...headers } })).json();

  const asked = [];
  for (let round = 0; round < ROUNDS; round++)
    asked.push(await Promise.all([post('ann', '/pay'), post('bob', '/pay')]));
  seen.length = 0;
  for (const [anns, bobs] of asked) {
    [paid, bothPaid] = [[], gate()];
    await Promise.all([
      post('mia', '/approve', { 'x-approval': anns.approvalId }),
      post('max', '/approve', { 'x-approval': bobs.approvalId }),
    ]);
    await bothPaid.passed;
    expect(paid).toEqual([180, 180]);
  }
  await app.get(ToolRuntime).close();
  expect(seen.filter(({ step }) => step === 'handler')).toHaveLength(2 * ROUNDS);
  expect(new Set(seen.map(({ step }) => step))).toEqual(new Set(['guard', 'pipe', 'interceptor', 'handler']));
  return seen;
}

@Controller()
class Decisions {
  constructor(@Inject(ToolRuntime) private readonly runtime) {}
  @Post('approve') approve(@Headers('x-user') user, @Headers('x-approval') id) {
    return this.runtime.approvals.approve(id, { by: USERS[user], edit: { amount: 180 } });
  }
}

describe.each(Object.keys(CLS_OPTIONS))(
  "with nestjs-cls's %s, when two tenants' managers approve at once,",
  (mount) => {
    it("no guard, pipe, interceptor or handler sees the other tenant's context", async () => {
      const seen = await payAcrossTenants(mount);
      expect(seen.filter(({ user, requester }) => user && user.tenant !== USERS[requester].tenant)).toEqual([]);
    });

    it("the context option gives each of them the requester's", async () => {
      const seen = await payAcrossTenants(mount, (cls) => (user, next) => cls.runWith({ user }, next));
      expect(seen.filter(({ user, requester }) => user?.id !== requester)).toEqual([]);
    });
  },
);

it.each([
  [
    'warns once at start-up if nestjs-cls is there and context is not',
    {},
    [expect.stringMatching(/nestjs-cls.*context/)],
  ],
  ['does not warn once context is set', { context: (_, next) => next() }, []],
])('%s', async (_, options, expected) => {
  expect((await boot({ imports: [ClsModule.forRoot({ global: true })], options })).logs).toEqual(expected);
});
