import { describe, expect, it } from '@jest/globals';
import { Approval, Tool } from '@countersign/decorators';
import { isToolCall, ToolRuntime } from '@countersign/nestjs';
import { ForbiddenException, Injectable, UnauthorizedException, UseGuards } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import { ann, approvalIdOf, boot, guest, mia, Roles, RolesGuard } from './app.js';

const requestOf = (context) => context.switchToHttp().getRequest();
const globalGuard = (canActivate) => ({ provide: APP_GUARD, useValue: { canActivate } });

@Injectable()
@UseGuards(RolesGuard)
class Desk {
  ran = [];
  @Tool({ inputSchema: {} }) hours(_input, ctx) {
    this.ran.push(['hours', ctx.principal]);
  }
  @Tool() @Roles('agent') @Approval({ approvers: ['manager'] }) pay() {
    this.ran.push(['pay']);
  }
}

describe('a guard is asked about the right caller', () => {
  it('when the requester comes back without the role, and there is no refreshPrincipal', async () => {
    const { app, runtime } = await boot({ providers: [Desk], options: { worker: false } });
    const pay = (principal) => runtime.call({ name: 'pay', principal, key: 'one' });
    await runtime.approvals.approve(approvalIdOf(await pay(ann)), { by: mia });
    expect(await pay({ ...ann, roles: [] })).toMatchObject({ status: 'denied', reason: 'forbidden' });
    expect(app.get(Desk).ran).toEqual([]);
  });

  it("when one call's check lists the tools of someone else", async () => {
    let offered;
    const policy = async () => {
      offered = await app.get(ToolRuntime).tools({ principal: guest });
      return 'allow';
    };
    const { app, call } = await boot({ providers: [Desk], options: { policy } });
    await call('pay');
    expect(offered.map(({ name }) => name)).toEqual(['hours']);
  });

  it('and about the right tool, when a check lists the tools of its own caller', async () => {
    const policy = async (_call, ctx) => (await ctx.tools(), 'allow');
    const asked = [];
    const spy = globalGuard((context) => asked.push([context.getHandler().name, requestOf(context).tool.name]));
    const { call } = await boot({ providers: [Desk, spy], options: { policy } });
    await call('hours');
    expect(asked).toContainEqual(['pay', 'pay']);
    expect(asked.filter(([handler, tool]) => handler !== tool)).toEqual([]);
  });
});

describe("a guard's request", () => {
  it('has a copy of the principal, so a change to it reaches neither the handler nor the next call', async () => {
    const seen = [];
    const promote = globalGuard((context) => {
      const { roles } = requestOf(context).user;
      seen.push([...roles]);
      return roles.push('manager') > 0;
    });
    const { app, call } = await boot({ providers: [Desk, promote] });
    await call('hours');
    await call('hours');
    expect(seen).toEqual([['agent'], ['agent']]);
    expect(app.get(Desk).ran).toEqual(Array(2).fill(['hours', ann]));
  });

  it('names the tool in its URL, so a guard that goes by path can tell tools apart', async () => {
    const byPath = globalGuard((context) => requestOf(context).url !== '/tools/pay');
    const { offered } = await boot({ providers: [Desk, byPath] });
    expect(await offered(ann)).toEqual(['hours']);
  });

  it('keeps a header that one guard sets for the next, within that call alone', async () => {
    const seen = [];
    const read = (context) => seen.push(requestOf(context).headers['x-tenant']) > 0;
    const write = (context) => (requestOf(context).headers['x-tenant'] = requestOf(context).user.tenant);
    const { call } = await boot({ providers: [Desk, globalGuard(read), globalGuard(write), globalGuard(read)] });
    await call('hours');
    await call('hours', {}, { ...ann, tenant: 'globex' });
    expect(seen).toEqual([undefined, 'acme', undefined, 'globex']);
  });

  it('comes with a response on which a guard can set headers, as a rate limiter does', async () => {
    const limiter = globalGuard((context) => {
      const response = context.switchToHttp().getResponse();
      response.locals.left = response.getHeader('x-left') ?? 9;
      return response.setHeader('a', 1).header('b', 2).set('c', 3).removeHeader('a').status(200).code(200) === response;
    });
    const { call } = await boot({ providers: [Desk, limiter] });
    expect(await call('hours')).toMatchObject({ status: 'ok' });
  });
});

it.each([
  ['text', 'countersign.toolCall'],
  ['null', null],
  ['nothing', undefined],
  ['an object that names the mark', { 'countersign.toolCall': true, tool: { name: 'pay' } }],
])('does not take a message of %s, on another transport, for a tool call', (_, message) => {
  expect(isToolCall(new ExecutionContextHost([message]))).toBe(false);
});

it.each([
  ['a class that is still undefined', [RolesGuard, undefined]],
  ['a name', ['RolesGuard']],
  ['no list', RolesGuard],
])('refuses to start when skipGuards has %s', async (_, skipGuards) => {
  await expect(boot({ options: { skipGuards } })).rejects.toMatchObject({
    code: 'invalid_setup',
    message: expect.stringContaining('skipGuards'),
  });
});

describe('the advice to skip a guard', () => {
  const throwing = (error) => () => {
    throw error;
  };

  // Whoever followed it for a guard that authorises would open the tool to everyone.
  it.each([
    ['is given for a 401', throwing(new UnauthorizedException()), ann, 1],
    ['is given after a look for a token', (context) => requestOf(context).headers.authorization, ann, 1],
    ['is not given for a 403', throwing(new ForbiddenException()), ann, 0],
    ['is not given for a plain refusal', () => false, ann, 0],
    ['is not given after a look at another header', (context) => requestOf(context).headers['x-plan'], ann, 0],
    ['is not given when nobody is signed in', throwing(new UnauthorizedException()), null, 0],
  ])('%s', async (_, canActivate, principal, times) => {
    const { app, call, logs } = await boot({ providers: [Desk, globalGuard(canActivate)] });
    expect(await call('hours', {}, principal)).toMatchObject({ status: 'denied', reason: 'forbidden' });
    expect([logs.filter((line) => line.includes('skipGuards')).length, app.get(Desk).ran]).toEqual([times, []]);
  });

  it('is not given for one guard because an earlier one looked for a token', async () => {
    const optionalToken = globalGuard((context) => requestOf(context).headers.authorization === undefined);
    const { call, logs } = await boot({ providers: [Desk, optionalToken] });
    expect([(await call('pay', {}, guest)).status, logs]).toEqual(['denied', []]);
  });
});

it("gives onError a broken guard's own exception as the cause", async () => {
  const cause = new Error('The directory is down.');
  const errors = [];
  const { app, call } = await boot({
    providers: [Desk, globalGuard(() => Promise.reject(cause))],
    options: { onError: (error) => errors.push(error) },
  });
  await call('hours');
  expect([errors.map((error) => error.cause), app.get(Desk).ran]).toEqual([[cause], []]);
});
