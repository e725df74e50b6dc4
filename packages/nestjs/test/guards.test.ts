import { describe, expect, it } from '@jest/globals';
import { defineTool } from '@countersign/core';
import { Approval, Param, Tool } from '@countersign/decorators';
import { memoryStore } from '@countersign/loop';
import { isToolCall, ToolRuntime } from '@countersign/nestjs';
import {
  Controller,
  ForbiddenException,
  HttpException,
  Injectable,
  Post,
  Req,
  UnauthorizedException,
  UseGuards,
  type ExecutionContext,
} from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { IsObject, IsString, Validate, ValidatorConstraint } from 'class-validator';
import { of } from 'rxjs';
import { ann, approvalIdOf, boot, guest, mia, Roles, RolesGuard } from './app.js';

const requestOf = (context: ExecutionContext) => context.switchToHttp().getRequest();

@Injectable()
@UseGuards(RolesGuard)
class Desk {
  paid = 0;
  @Tool() hours() {}
  @Tool() @Roles('agent') @Approval({ approvers: ['manager'] }) pay() {
    this.paid++;
  }
}

describe('guards', () => {
  it('see the principal and never the arguments', async () => {
    const seen: unknown[] = [];
    class Impersonation {
      @IsObject() user!: object;
    }
    const spy = {
      canActivate(context: ExecutionContext) {
        const { user, body, query, params, headers } = requestOf(context);
        seen.push(
          JSON.stringify([user, body, query, params, headers]),
          JSON.stringify(context.getArgs()).includes('forged'),
        );
        return true;
      },
    };
    @Injectable()
    class Admin {
      @Tool() @UseGuards(spy, RolesGuard) @Roles('manager') purge(_input: Impersonation) {}
    }
    const { call } = await boot({ providers: [Admin] });
    expect(await call('purge', { user: { id: 'forged', roles: ['manager'] } })).toMatchObject({ reason: 'forbidden' });
    expect(seen).toEqual([JSON.stringify([ann, {}, {}, {}, {}]), false]);
  });

  it('run as global, class, then method, before authorize, and may be async or observable', async () => {
    const order: string[] = [];
    const guard = (name: string, answer: () => unknown) => ({
      canActivate: () => (order.push(name), answer() as boolean),
    });
    @Injectable()
    @UseGuards(guard('class', async () => true))
    class Tools {
      @Tool() @UseGuards(guard('method', () => of(true))) open() {}
      @Tool() @UseGuards(guard('method', () => of(false))) shut() {}
    }
    const { call } = await boot({
      providers: [Tools, { provide: APP_GUARD, useValue: guard('provided', () => true) }],
      prepare: (app) => app.useGlobalGuards(guard('global', () => true)),
      options: { authorize: () => (order.push('authorize'), true) },
    });
    expect(await call('open')).toMatchObject({ status: 'ok' });
    expect(order).toEqual(['provided', 'global', 'class', 'method', 'authorize']);
    expect(await call('shut')).toMatchObject({ status: 'denied' });
  });

  it('decide what is offered, for every form of tool', async () => {
    @Tool()
    @UseGuards(RolesGuard)
    @Roles('agent')
    class Annotated {
      @Param() text!: string;
      execute() {}
    }
    const signedIn = { canActivate: (context: ExecutionContext) => requestOf(context).user !== undefined };
    const { offered } = await boot({
      providers: [{ provide: APP_GUARD, useValue: signedIn }],
      options: { tools: [Annotated, new Desk(), defineTool({ name: 'plain', inputSchema: {}, handler() {} })] },
    });
    expect(await offered(ann)).toEqual(['annotated', 'hours', 'pay', 'plain']);
    expect(await offered(guest)).toEqual(['hours', 'plain']);
    expect(await offered()).toEqual([]);
  });

  it('refuse a guest before the validator looks anything up', async () => {
    const lookups: string[] = [];
    @ValidatorConstraint()
    class OrderExists {
      validate = (id: string) => lookups.push(id) > 0;
    }
    class ByOrder {
      @IsString() @Validate(OrderExists) id!: string;
    }
    @Injectable()
    class Orders {
      @Tool() @UseGuards(RolesGuard) @Roles('agent') show(_input: ByOrder) {}
    }
    const { call } = await boot({ providers: [Orders] });
    expect(await call('show', { id: 'A-1' }, guest)).toMatchObject({ reason: 'forbidden' });
    await call('show', { id: 'A-2' });
    expect(lookups).toEqual(['A-2']);
  });

  it('run again on resume, with the requester as they are now', async () => {
    const refreshPrincipal = (principal: { id: string }) => ({ ...principal, roles: [] });
    const { app, call, runtime } = await boot({ providers: [Desk], options: { refreshPrincipal, worker: false } });
    const waiting = await call('pay');
    await runtime.approvals.approve(approvalIdOf(waiting), { by: mia });
    expect((await runtime.resume(waiting.sessionId)).calls).toMatchObject([{ reason: 'forbidden' }]);
    expect(app.get(Desk).paid).toBe(0);
  });

  it.each([408, 429])(
    'do not refuse the caller by throwing %d: the call fails, and may be made again',
    async (status) => {
      let isBusy = true;
      let runs = 0;
      const limit = { canActivate: () => !isBusy || Promise.reject(new HttpException('Busy.', status)) };
      @Injectable()
      class Tools {
        @Tool() @UseGuards(limit) act() {
          runs++;
        }
      }
      const { call, logs } = await boot({ providers: [Tools] });
      expect(await call('act')).toMatchObject({ error: { code: 'policy_failed' } });
      expect(logs).toEqual([expect.stringContaining(`Tools.act: the guard Object threw ${status}`)]);
      isBusy = false;
      await call('act');
      expect(runs).toBe(1);
    },
  );

  it.each([408, 429])('do not spend an approval by throwing %d', async (status) => {
    let isBusy = false;
    const limit = { canActivate: () => !isBusy || Promise.reject(new HttpException('Busy.', status)) };
    const providers = [Desk, { provide: APP_GUARD, useValue: limit }];
    const { app, call, runtime } = await boot({ providers, options: { worker: false } });
    const waiting = await call('pay');
    await runtime.approvals.approve(approvalIdOf(waiting), { by: mia });
    isBusy = true;
    await runtime.resume(waiting.sessionId);
    expect(app.get(Desk).paid).toBe(0);
    isBusy = false;
    await runtime.resume(waiting.sessionId);
    expect(app.get(Desk).paid).toBe(1);
  });

  it('refuse quietly with a 4xx, and fail closed with the fix when they break', async () => {
    class Strict {
      canActivate(): never {
        throw new ForbiddenException();
      }
    }
    class SessionGuard {
      canActivate = (context: ExecutionContext) => requestOf(context).session.signedIn;
    }
    @Injectable()
    class Tools {
      @Tool() @UseGuards(Strict) refused() {}
      @Tool() @UseGuards(SessionGuard) broken() {}
    }
    const { call, logs, offered } = await boot({ providers: [Tools] });
    expect(await call('refused')).toMatchObject({ status: 'denied', reason: 'forbidden' });
    expect(logs).toEqual([]);
    expect(await call('broken')).toMatchObject({ error: { code: 'policy_failed' } });
    expect(logs).toEqual([
      expect.stringMatching(/Tools.broken: the guard SessionGuard threw(?!.*skipGuards).*request option/),
    ]);
    expect(await offered(ann)).toEqual([]);
  });
});

describe('a guard that reads a bearer token', () => {
  const TOKEN = 'Bearer t0ps3cret';

  @Injectable()
  class TokenGuard {
    canActivate(context: ExecutionContext): boolean {
      const request = requestOf(context);
      if (request.headers.authorization !== TOKEN) throw new UnauthorizedException();
      request.user = ann;
      return true;
    }
  }
  const providers = [Desk, { provide: APP_GUARD, useClass: TokenGuard }];

  it('refuses every call, and logs the fix once', async () => {
    const { call, logs } = await boot({ providers });
    expect([await call('hours'), await call('hours')]).toMatchObject([
      { reason: 'forbidden' },
      { reason: 'forbidden' },
    ]);
    expect(logs).toEqual([expect.stringContaining('skipGuards: [TokenGuard]')]);
  });

  it('gets the same advice when it returns false', async () => {
    class KeyGuard {
      canActivate = (context: ExecutionContext) => requestOf(context).get('Authorization') === TOKEN;
    }
    const { call, logs } = await boot({ providers: [Desk, { provide: APP_GUARD, useClass: KeyGuard }] });
    expect(await call('hours')).toMatchObject({ reason: 'forbidden' });
    expect(logs).toEqual([expect.stringContaining('skipGuards: [KeyGuard]')]);
  });

  it('guards the endpoint, is skipped for the call after a restart, and leaves no token in the store', async () => {
    @Controller()
    class Api {
      constructor(private readonly runtime: ToolRuntime) {}
      @Post() pay(@Req() request: { user: typeof ann }) {
        return this.runtime.call({ name: 'pay', arguments: {}, principal: request.user });
      }
    }
    const store = memoryStore();
    const setup = {
      providers,
      controllers: [Api],
      options: { store, skipGuards: [TokenGuard], worker: false as const },
    };
    const first = await boot(setup);
    await first.app.listen(0, '127.0.0.1');
    const url = await first.app.getUrl();
    expect((await fetch(url, { method: 'POST' })).status).toBe(401);
    const response = await fetch(url, { method: 'POST', headers: { authorization: TOKEN } });
    const waiting = (await response.json()) as { sessionId: string };
    await first.close();

    const { app, runtime } = await boot(setup);
    await runtime.approvals.approve(approvalIdOf(waiting), { by: mia });
    await runtime.resume(waiting.sessionId);
    expect(app.get(Desk).paid).toBe(1);
    expect(JSON.stringify(await store.read(waiting.sessionId, 0))).not.toContain('t0ps3cret');
  });

  it('is not skipped for a call with no principal, nor in a subclass', async () => {
    class AdminGuard extends TokenGuard {}
    @Injectable()
    class Admin {
      @Tool() @UseGuards(AdminGuard) purge() {}
    }
    const { offered } = await boot({ providers: [...providers, Admin], options: { skipGuards: [TokenGuard] } });
    expect(await offered(ann)).toEqual(['hours', 'pay']);
    expect(await offered()).toEqual([]);
  });

  it('can branch on isToolCall instead', async () => {
    class Either extends TokenGuard {
      override canActivate(context: ExecutionContext) {
        return isToolCall(context) ? requestOf(context).user !== undefined : super.canActivate(context);
      }
    }
    @Controller()
    class Api {
      @Post() ping() {}
    }
    const { app, call } = await boot({
      controllers: [Api],
      providers: [Desk, { provide: APP_GUARD, useClass: Either }],
    });
    await app.listen(0, '127.0.0.1');
    expect(await call('hours')).toMatchObject({ status: 'ok' });
    expect((await fetch(await app.getUrl(), { method: 'POST' })).status).toBe(401);
  });
});
