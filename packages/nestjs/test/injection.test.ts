import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import type { ApprovalCondition, ApproverCheck, Principal } from '@countersign/core';
import { Approval, Tool } from '@countersign/decorators';
import { createRuntime, memoryStore } from '@countersign/loop';
import { isToolCall, type ToolRequest } from '@countersign/nestjs';
import { Inject, Injectable, Module, Scope, UseGuards, type ExecutionContext } from '@nestjs/common';
import { APP_GUARD, ContextIdFactory, ModuleRef, REQUEST } from '@nestjs/core';
import { Type } from 'class-transformer';
import { IsInt, IsString, Validate, ValidateNested, ValidatorConstraint } from 'class-validator';
import { ann, approvalIdOf, bob, boot, mia } from './app.js';

@Injectable({ scope: Scope.REQUEST })
class Tenant {
  constructor(@Inject(REQUEST) readonly request: ToolRequest) {}
  get id() {
    return this.request.user?.tenant;
  }
}

describe('scoped providers', () => {
  @Injectable()
  class Reports {
    constructor(private readonly tenant: Tenant) {}
    @Tool() async whose() {
      await sleep(5);
      return this.tenant.id;
    }
    @Tool() @Approval() later() {
      return this.tenant.id;
    }
  }

  it('give each of many calls at once its own tenant', async () => {
    const { call } = await boot({ providers: [Tenant, Reports] });
    const callers = [ann, bob, bob, ann, bob, ann];
    const results = await Promise.all(callers.map((caller) => call('whose', {}, caller)));
    expect(results).toMatchObject(callers.map(({ tenant }) => ({ value: tenant })));
  });

  it('give a call its own tenant when another app resumes it', async () => {
    const setup = { providers: [Tenant, Reports], options: { store: memoryStore(), worker: false as const } };
    const first = await boot(setup);
    const waiting = [await first.call('later', {}, ann), await first.call('later', {}, bob)];
    await first.close();
    const { runtime } = await boot(setup);
    await Promise.all([ann, bob].map((by, i) => runtime.approvals.approve(approvalIdOf(waiting[i]!), { by })));
    const resumed = await Promise.all(waiting.map(({ sessionId }) => runtime.resume(sessionId)));
    expect(resumed.flatMap(({ calls }) => calls)).toMatchObject([{ value: 'acme' }, { value: 'globex' }]);
  });

  it('are made anew for each call when transient', async () => {
    @Injectable({ scope: Scope.TRANSIENT })
    class Counter {
      private count = 0;
      @Tool() next() {
        return ++this.count;
      }
    }
    const { call } = await boot({ providers: [Counter] });
    expect([await call('next'), await call('next')]).toMatchObject([{ value: 1 }, { value: 1 }]);
  });

  it('share one request with scoped guards, global and local', async () => {
    const marking = (mark: string) => {
      @Injectable({ scope: Scope.REQUEST })
      class Marking {
        constructor(private readonly tenant: Tenant) {}
        canActivate(context: ExecutionContext) {
          (context.switchToHttp().getRequest().marks ??= []).push(`${mark} ${this.tenant.id}`);
          return true;
        }
      }
      return Marking;
    };
    @Injectable()
    class Marked {
      constructor(
        private readonly tenant: Tenant,
        private readonly moduleRef: ModuleRef,
      ) {}
      @Tool() @UseGuards(marking('local')) async marks() {
        const { request } = this.tenant;
        const again = await this.moduleRef.resolve(Tenant, ContextIdFactory.getByRequest(request));
        return [...Reflect.get(request, 'marks'), isToolCall(request), again === this.tenant];
      }
    }
    const { call } = await boot({ providers: [Tenant, Marked, { provide: APP_GUARD, useClass: marking('global') }] });
    expect(await call('marks', {}, bob)).toMatchObject({ value: ['global globex', 'local globex', true, true] });
  });
});

describe('injectable classes', () => {
  @Injectable()
  class Books {
    constructor(private readonly tenant: Tenant) {}
    limit = () => (this.tenant.id === 'acme' ? 100 : 1000);
    has = (order: string) => order.startsWith(this.tenant.id!);
  }

  @Injectable()
  @ValidatorConstraint()
  class OrderExists {
    constructor(private readonly books: Books) {}
    async validate(order: string) {
      return this.books.has(order);
    }
    defaultMessage() {
      return `is unknown (limit ${this.books.limit()})`;
    }
  }
  class Line {
    @IsString() @Validate(OrderExists) order!: string;
  }
  class Refund {
    @ValidateNested() @Type(() => Line) line!: Line;
    @IsInt() amount!: number;
  }

  @Injectable()
  class Limits implements ApprovalCondition<Refund>, ApproverCheck<Refund> {
    constructor(private readonly books: Books) {}
    needsApproval({ amount }: Refund) {
      return amount > this.books.limit();
    }
    canApprove(approver: Principal, { input }: { input: Refund }) {
      return approver.id === 'mia' && input.amount <= 2 * this.books.limit();
    }
  }

  @Injectable()
  class Refunds {
    @Tool() @Approval<Refund>({ when: Limits, approvers: Limits, editable: ['amount'] }) refund(input: Refund) {
      return input.amount;
    }
  }

  @Module({ providers: [Tenant, Books, Limits, OrderExists] })
  class Private {}
  @Module({ providers: [Tenant, Books], exports: [Books] })
  class Shared {}

  const refund = (order: string, amount: number) => ({ line: { order }, amount });

  it.each([
    ['are private to a feature module', Private],
    ["are not providers, and inject what the tool's module imports", Shared],
  ])('serve as predicate, approver rule and constraint when they %s', async (_, feature) => {
    const setup = {
      imports: [feature],
      providers: [Refunds],
      options: { store: memoryStore(), worker: false as const },
    };
    const first = await boot(setup);
    const [waiting, free, foreign] = await Promise.all([
      first.call('refund', refund('acme-1', 250), ann),
      first.call('refund', refund('globex-1', 250), bob),
      first.call('refund', refund('acme-1', 250), bob),
    ]);
    expect(free).toMatchObject({ value: 250 });
    expect(foreign).toMatchObject({ error: { issues: [{ path: 'line.order', message: 'is unknown (limit 1000)' }] } });
    await first.close();

    const { runtime, logs } = await boot(setup);
    const id = approvalIdOf(waiting);
    await expect(runtime.approvals.approve(id, { by: mia })).rejects.toMatchObject({ code: 'forbidden' });
    await runtime.approvals.approve(id, { by: mia, edit: { amount: 180 } });
    expect((await runtime.resume(waiting.sessionId)).calls).toMatchObject([{ value: 180 }]);
    expect(logs).toEqual([]);
  });

  it('stop start-up, by name, when Nest cannot make them', async () => {
    await expect(boot({ providers: [Refunds] })).rejects.toThrow(
      /Refunds.refund: its constraint OrderExists is not a provider[^]*predicate Limits[^]*approver rule Limits/,
    );
  });

  it('stop start-up when a guard cannot be made', async () => {
    @Injectable()
    class BooksGuard {
      constructor(readonly books: Books) {}
      canActivate = () => true;
    }
    @Injectable()
    class Guarded {
      @Tool() @UseGuards(BooksGuard) look() {}
    }
    expect(await (await boot({ imports: [Shared], providers: [Guarded] })).call('look')).toMatchObject({
      status: 'ok',
    });
    await expect(boot({ providers: [Guarded] })).rejects.toThrow(/BooksGuard/);
    await expect(boot({ options: { tools: [new Guarded()] } })).rejects.toThrow(
      /its guard BooksGuard is not a provider/,
    );
  });

  it('stop start-up when they lack the method', async () => {
    class Empty {}
    @Injectable()
    class Wrong {
      @Tool() @Approval({ when: Empty as never }) act() {}
    }
    await expect(boot({ providers: [Wrong, Empty] })).rejects.toThrow(
      'its predicate Empty has no needsApproval method',
    );
  });

  it('may be the whole policy', async () => {
    @Injectable()
    class Short {
      @Tool() @Approval(Limits) refund(_input: Refund) {}
    }
    const { call } = await boot({ imports: [Private], providers: [Short] });
    expect(await call('refund', refund('acme-1', 250))).toMatchObject({ status: 'waiting' });
    expect(await call('refund', refund('acme-1', 50))).toMatchObject({ status: 'ok' });
  });

  it('stop start-up outside Nest', () => {
    expect(() => createRuntime({ tools: [new Refunds()] })).toThrow(/Tool "refund": Limits is a class/);
  });
});
