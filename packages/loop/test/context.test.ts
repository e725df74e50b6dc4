import { AsyncLocalStorage } from 'node:async_hooks';
import { describe, expect, it } from '@jest/globals';
import { startWorker } from '@countersign/store';
import { z } from 'zod';
import { clerk, desk, manager, refundOf, until } from './desk.js';

const tenants = ['north', 'south', 'east'];

describe("the caller's context", () => {
  it.each([
    ['no context', false],
    ["the requester's context", true],
  ])('a worker gives a handler %s, whichever request started or woke it', async (_, hasOption) => {
    const storage = new AsyncLocalStorage();
    const seen = {};
    const runtime = desk().deploy(
      { handler: (_, ctx) => void (seen[ctx.principal.tenant] = storage.getStore() ?? 'none') },
      hasOption ? { context: (principal, next) => storage.run(principal.tenant, next) } : {},
    );
    await storage.run('starter', () => startWorker(runtime));
    await Promise.all(
      tenants.map((tenant) =>
        storage.run(`request of ${tenant}`, async () => {
          const { approvalId } = await runtime.call({ ...refundOf(250), principal: { ...clerk, tenant } });
          await runtime.approvals.approve(approvalId, { by: { ...manager, tenant } });
        }),
      ),
    );
    await until(() => Object.keys(seen).length === tenants.length).finally(() => runtime.close());
    expect(seen).toEqual(Object.fromEntries(tenants.map((tenant) => [tenant, hasOption ? tenant : 'none'])));
  });

  it("wraps all of the app's code with the requester, also while an approver views and edits", async () => {
    const storage = new AsyncLocalStorage();
    const seen = new Set();
    const noting = (name, answer) => () => (seen.add(`${name} as ${storage.getStore()}`), answer);
    const runtime = desk().deploy(
      {
        inputSchema: z.object({ order: z.string(), amount: z.number().refine(noting('validator', true)) }),
        approval: {
          when: noting('when', true),
          summary: noting('summary', 'Refund'),
          approvers: noting('rule', true),
          editable: ['amount'],
        },
        handler: noting('handler', 'paid'),
      },
      {
        context: (principal, next) => storage.run(principal.id, next),
        authorize: noting('authorize', true),
        policy: noting('policy', 'allow'),
        refreshPrincipal: noting('refresh', clerk),
      },
    );
    await storage.run('manager', async () => {
      await runtime.tools({ principal: clerk });
      const { approvalId, sessionId } = await runtime.call({ ...refundOf(250), principal: clerk });
      await runtime.approvals.list({ for: manager });
      await runtime.approvals.approve(approvalId, { by: manager, edit: { amount: 180 } });
      await runtime.resume(sessionId);
    });
    const names = ['authorize', 'validator', 'policy', 'when', 'summary', 'rule', 'refresh', 'handler'];
    expect([...seen]).toEqual(names.map((name) => `${name} as clerk`));
  });

  it('runs a handler once when the context calls next twice, and keeps its result', async () => {
    const { deploy, ledger } = desk();
    const runtime = deploy({}, { context: async (_, next) => (await next(), await next(), 'something else') });
    expect(await runtime.call(refundOf(5))).toMatchObject({ status: 'ok', value: { paid: 5 } });
    expect(ledger).toEqual([5]);
  });

  it('calls the outcome unknown when the context fails after the handler', async () => {
    const { deploy, ledger } = desk();
    const context = async (_, next) => {
      await next();
      if (ledger.length > 0) throw new Error('The commit failed.');
    };
    expect(await deploy({}, { context }).call(refundOf(5))).toMatchObject({ status: 'unknown' });
  });
});
