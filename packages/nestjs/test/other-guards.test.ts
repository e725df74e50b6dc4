// Guards from Nest's own packages, which were not written with tool calls in mind.
import { describe, expect, it } from '@jest/globals';
import { Approval, Tool } from '@countersign/decorators';
import { Controller, Get, Injectable, Param, Post, UseGuards } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { ann, approvalIdOf, bob, boot, mia } from './app.js';
import { require } from './require-nest.js';

const { ThrottlerGuard, ThrottlerModule, ThrottlerStorage } = require('@nestjs/throttler');

describe.each(['a route', 'a service'])('a global ThrottlerGuard, on %s', (kind) => {
  async function open() {
    const effects: string[] = [];
    @Controller()
    class Routes {
      @Tool() @Get(':id') read(@Param('id') _id: string) {}
      @Tool() @Approval({ approvers: (by) => by.id === 'mia' }) @Post(':id') pay(@Param('id') id: string) {
        effects.push(id);
      }
    }
    @Injectable()
    class Service {
      @Tool({ inputSchema: { id: String } }) read(_input: object) {}
      @Tool({ inputSchema: { id: String } }) @Approval({ approvers: (by) => by.id === 'mia' }) pay({
        id,
      }: {
        id: string;
      }) {
        effects.push(id);
      }
    }
    const app = await boot({
      imports: [ThrottlerModule.forRoot([{ ttl: 600_000, limit: 2 }])],
      controllers: kind === 'a route' ? [Routes] : [],
      providers: [{ provide: APP_GUARD, useClass: ThrottlerGuard }, ...(kind === 'a route' ? [] : [Service])],
      options: { worker: false },
    });
    return { ...app, effects };
  }

  it('spends nothing on listing, counts a call once, and gives each user a bucket', async () => {
    const { offered, call } = await open();
    for (let i = 0; i < 5; i++) expect(await offered(ann)).toEqual(['pay', 'read']);
    const results = [];
    for (const caller of [ann, ann, ann, bob, { ...ann, tenant: 'globex' }])
      results.push(await call('read', { id: '1' }, caller));
    expect(results.map(({ status }) => status)).toEqual(['ok', 'ok', 'error', 'ok', 'ok']);
    expect(results[2].content).toMatch(/too many calls.*later/);
    expect(await offered(ann)).toEqual(['pay', 'read']);
  });

  it('does not spend an approval on a 429', async () => {
    const { app, runtime, call, effects } = await open();
    const first = await call('pay', { id: '1' });
    await runtime.approvals.list({ for: mia });
    expect((await call('pay', { id: '2' })).status).toBe('waiting');
    await runtime.approvals.approve(approvalIdOf(first), { by: mia });
    expect([(await runtime.resume(first.sessionId)).calls[0].status, effects]).toEqual(['waiting', []]);
    // As when the block has run out.
    for (const bucket of app.get(ThrottlerStorage).storage.values()) bucket.blockExpiresAt = 0;
    expect([(await runtime.resume(first.sessionId)).calls[0].status, effects]).toEqual(['ok', ['1']]);
  });
});

it("a guard that reads GqlExecutionContext's req.user sees the principal", async () => {
  const { GqlExecutionContext } =
    await import('../../../node_modules/@nestjs/graphql/dist/services/gql-execution-context.js');
  @Injectable()
  @UseGuards({ canActivate: (context) => GqlExecutionContext.create(context).getContext().req.user.id === 'ann' })
  class Service {
    @Tool() read() {}
  }
  const { call } = await boot({ providers: [Service] });
  expect([(await call('read', {}, ann)).status, (await call('read', {}, bob)).status]).toEqual(['ok', 'denied']);
});
