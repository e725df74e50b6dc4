import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { defineTool } from '@countersign/core';
import { CountersignModule, ToolRuntime } from '@countersign/nestjs';
import { UnauthorizedException } from '@nestjs/common';
import { ExpressAdapter } from '@nestjs/platform-express';
import { Test } from '@nestjs/testing';
import { clerk, manager, overHundred, refundOf, until } from '../../loop/test/desk.js';
import { fastifyAdapter } from './fastify-adapter.js';

let app;
afterEach(() => app?.close());

it("answers Fastify's inject, and leaves no timer that needs a real socket", async () => {
  const imports = [CountersignModule.forRoot({ worker: false, inbox: { authenticate: () => manager } })];
  app = (await Test.createTestingModule({ imports }).compile()).createNestApplication(await fastifyAdapter());
  await app.init();
  const timers = jest.spyOn(globalThis, 'setTimeout');
  const { statusCode } = await app.inject({ method: 'POST', url: '/inbox/api/approvals/none/approve', payload: {} });
  await new Promise(setImmediate);
  const pending = timers.mock.calls.map(([fire]) => fire);
  timers.mockRestore();
  expect(statusCode).toBeGreaterThanOrEqual(400);
  expect(() => pending.forEach((fire) => fire())).not.toThrow();
});

describe.each([
  ['Express', () => new ExpressAdapter()],
  ['Fastify', fastifyAdapter],
])('the inbox on %s', (_, adapter) => {
  async function start(inbox) {
    const ledger = [];
    const refund = defineTool({
      name: 'refund',
      inputSchema: { order: String, amount: Number },
      approval: overHundred,
      handler: ({ amount }) => ledger.push(amount),
    });
    const module = await Test.createTestingModule({
      imports: [CountersignModule.forRoot({ tools: [refund], inbox })],
    }).compile();
    app = module.createNestApplication(await adapter(), { logger: false });
    await app.listen(0, '127.0.0.1');
    return { ledger, url: await app.getUrl() };
  }

  it('is mounted by one option, and a decision there runs its call', async () => {
    const authenticate = ({ headers }) => {
      if (headers['x-user'] !== 'manager') throw new UnauthorizedException();
      return manager;
    };
    const { ledger, url } = await start({ path: 'ops/inbox', authenticate });
    const { approvalId } = await app.get(ToolRuntime).call({ ...refundOf(250), principal: clerk });
    const approve = (user, body) =>
      fetch(`${url}/ops/inbox/api/approvals/${approvalId}/approve`, {
        method: 'POST',
        body,
        headers: { 'x-user': user, 'content-type': 'application/json' },
      });
    const page = await fetch(`${url}/ops/inbox`, { headers: { 'x-user': 'manager' } });
    expect([page.status, page.url, page.headers.get('x-frame-options')]).toEqual([200, `${url}/ops/inbox/`, 'DENY']);
    expect((await approve('nobody', '{}')).status).toBe(401);
    expect((await approve('manager', '{"edit":{"amount":9100000000000000007}}')).status).toBe(400);
    expect((await approve('manager', '{"edit":{"amount":180}}')).status).toBe(200);
    await until(() => ledger.length > 0);
    expect(ledger).toEqual([180]);
  });

  it('does not start without authenticate', async () => {
    await expect(start({})).rejects.toThrow('authenticate');
    await app?.close().catch(() => {});
    app = undefined;
  });
});
