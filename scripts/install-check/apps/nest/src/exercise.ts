// One file with no relative import: an ES module's would need ".js", which a stock jest does not resolve.
import assert from 'node:assert/strict';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Approval, Tool } from '@countersign/decorators';
import { CountersignModule, ToolRuntime } from '@countersign/nestjs';
import { sqliteStore } from '@countersign/store';
import { Inject, Injectable, Module, Scope, UseGuards } from '@nestjs/common';
import type { CanActivate, ExecutionContext, INestApplication } from '@nestjs/common';
import { Reflector, REQUEST } from '@nestjs/core';
import { Test } from '@nestjs/testing';
import { IsPositive } from 'class-validator';

const USERS = {
  guest: { id: 'guest', tenant: 'north', roles: [] },
  ana: { id: 'ana', tenant: 'north', roles: ['support'] },
  max: { id: 'max', tenant: 'north', roles: ['manager'] },
  sol: { id: 'sol', tenant: 'south', roles: ['manager'] },
};
type Name = keyof typeof USERS;

const Role = Reflector.createDecorator<string>();

@Injectable()
class RoleGuard implements CanActivate {
  constructor(private readonly reflector: Reflector) {}

  canActivate(context: ExecutionContext): boolean {
    return context.switchToHttp().getRequest().user.roles.includes(this.reflector.get(Role, context.getHandler()));
  }
}

@Injectable()
class Payments {
  pay(tenant: string, amount: number): void {
    throw new Error(`overrideProvider did not replace Payments, which was asked for ${amount} by ${tenant}.`);
  }
}

class RefundDto {
  @IsPositive() amount!: number;
}

@Injectable({ scope: Scope.REQUEST })
class Orders {
  constructor(
    @Inject(REQUEST) private readonly request: { user: { tenant: string } },
    private readonly payments: Payments,
  ) {}

  @Tool({ description: 'Refund an order.' })
  @Approval<RefundDto>({ when: ({ amount }) => amount > 100, approvers: ['manager'], editable: ['amount'] })
  @UseGuards(RoleGuard)
  @Role('support')
  refund({ amount }: RefundDto): void {
    this.payments.pay(this.request.user.tenant, amount);
  }
}

@Module({ providers: [Orders, Payments] })
class OrdersModule {}

async function withApp<T>(file: string, paid: unknown[], work: (app: INestApplication) => Promise<T>): Promise<T> {
  const countersign = CountersignModule.forRoot({
    store: sqliteStore(file),
    inbox: {
      path: '/inbox',
      authenticate: (request: { headers: { 'x-user'?: Name } }) => USERS[request.headers['x-user']!] ?? null,
    },
  });
  const module = await Test.createTestingModule({ imports: [OrdersModule, countersign] })
    .overrideProvider(Payments)
    .useValue({ pay: (tenant: string, amount: number) => paid.push(`${amount} by ${tenant}`) })
    .compile();
  const app = module.createNestApplication();
  try {
    await app.listen(0, '127.0.0.1');
    return await work(app);
  } finally {
    await app.close();
  }
}

/** A refund waits in one app, and is edited and approved in the inbox of the next. Gives what was paid. */
export async function exercise(): Promise<string[]> {
  const file = join(mkdtempSync('data-'), 'sessions.db');
  const paid: string[] = [];

  const approvalId = await withApp(file, paid, async (app) => {
    const refund = (name: Name, amount: number) =>
      app.get(ToolRuntime).call({ name: 'refund', arguments: { amount }, principal: USERS[name] });
    assert.equal((await refund('guest', 5)).status, 'denied');
    assert.equal((await refund('ana', -5)).status, 'error');
    const result = await refund('ana', 250);
    assert.ok(result.status === 'waiting', result.content);
    return result.approvalId;
  });
  assert.equal(paid.length, 0);

  await withApp(file, paid, async (app) => {
    const inbox = `${await app.getUrl()}/inbox`;
    const approve = (user: string) =>
      fetch(`${inbox}/api/approvals/${approvalId}/approve`, {
        method: 'POST',
        headers: { 'x-user': user, 'content-type': 'application/json' },
        body: JSON.stringify({ edit: { amount: 180 } }),
      });
    assert.match(await (await fetch(inbox, { headers: { 'x-user': 'max' } })).text(), /<html/);
    assert.equal((await approve('nobody')).status, 401);
    assert.equal((await approve('sol')).status, 404);
    assert.equal((await approve('max')).status, 200);
    for (let tries = 0; paid.length === 0 && tries < 400; tries++) await sleep(50);
  });
  return paid;
}
