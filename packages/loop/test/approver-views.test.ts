// What the approvals service shows and takes, beside the decision itself.
import { describe, expect, it } from '@jest/globals';
import { UnknownOutcomeError } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { z } from 'zod';
import { clerk, desk, manager, overHundred, refundOf } from './desk.js';

async function waiting(tool = {}, options = {}) {
  const site = desk();
  const runtime = site.deploy(tool, options);
  const call = await runtime.call({ ...refundOf(250), principal: clerk });
  const allowed = async (viewer) => (await runtime.approvals.get(call.approvalId, { for: viewer })).allowed;
  const approve = (more = {}) => runtime.approvals.approve(call.approvalId, { by: manager, ...more });
  return { ...site, ...call, runtime, allowed, approve };
}

async function unknown() {
  const site = await waiting({ handler: () => Promise.reject(new UnknownOutcomeError('The bank hung up.')) });
  await site.approve();
  await site.runtime.resume(site.sessionId);
  return site;
}

describe('a request', () => {
  it('offers each viewer only what they may do with it now', async () => {
    const { allowed, approve } = await waiting();
    expect([await allowed(manager), await allowed(clerk)]).toEqual([['approve', 'reject'], ['withdraw']]);
    await approve();
    expect([await allowed(manager), await allowed(clerk)]).toEqual([[], []]);
    const lost = await unknown();
    expect([await lost.allowed(manager), await lost.allowed(clerk)]).toEqual([['settle'], []]);
  });

  it('is listed for its requester only on request', async () => {
    const { runtime } = await waiting();
    const count = async (more) => (await runtime.approvals.list({ for: clerk, ...more })).items.length;
    expect([await count({}), await count({ includeOwn: true })]).toEqual([0, 1]);
  });

  it('stays visible to whoever decided it, and to no one else without the role', async () => {
    const { allowed, approve } = await waiting();
    await approve();
    expect(await allowed({ ...manager, roles: [] })).toEqual([]);
    await expect(allowed({ ...manager, id: 'other', roles: [] })).rejects.toMatchObject({ code: 'not_found' });
  });

  it('is hidden from someone whom a rule allows and the roles do not', async () => {
    const { allowed } = await waiting({ approval: [overHundred, { approvers: () => true }] });
    await expect(allowed({ ...manager, roles: [] })).rejects.toMatchObject({ code: 'not_found' });
  });

  it("comes with its tool's schema only while that is the one that it was made with", async () => {
    const { runtime, deploy, store, approvalId } = await waiting();
    const schemaIn = async (one) => (await one.approvals.get(approvalId)).inputSchema?.required;
    const schemas = await Promise.all([runtime, deploy({ version: 2 }), createRuntime({ store })].map(schemaIn));
    expect(schemas).toEqual([['order', 'amount'], undefined, undefined]);
  });

  it('gives an approver rule the real input, or the logged one where that can no longer be made', async () => {
    const seen = [];
    const toolWith = (amount) => ({
      inputSchema: z.object({ order: z.string().transform((order) => new Set([order])), amount }),
      approval: { approvers: (_, { input }) => seen.push(input.order) > 0 },
    });
    const { allowed, deploy, approvalId } = await waiting(toolWith(z.number()));
    await allowed(manager);
    await deploy(toolWith(z.number().max(1))).approvals.get(approvalId, { for: manager });
    expect(seen).toEqual([new Set(['A-1']), ['A-1']]);
  });

  it.each([[7], ['x'.repeat(10_001)]])('still waits after a comment that is not short text', async (comment) => {
    const { approve } = await waiting();
    await expect(approve({ comment })).rejects.toMatchObject({ code: 'invalid_request' });
    expect((await approve({ comment: 'x'.repeat(10_000) })).status).toBe('approved');
  });

  it('can be rejected, but not approved, once its signature no longer holds', async () => {
    const { deploy, approvalId } = await waiting({}, { secret: 'the first secret, long enough' });
    const { approvals } = deploy({}, { secret: 'another secret, as long as it' });
    await expect(approvals.approve(approvalId, { by: manager })).rejects.toMatchObject({ code: 'changed' });
    expect((await approvals.reject(approvalId, { by: manager })).status).toBe('rejected');
  });
});

describe('settling an unknown call', () => {
  it.each([
    ['does not say whether it happened', { happened: 'no' }],
    ['has a result that cannot be stored', { happened: true, result: Symbol('paid') }],
  ])('is refused when the finding %s', async (_, finding) => {
    const { runtime, callId } = await unknown();
    await expect(runtime.settle(callId, { by: manager, ...finding })).rejects.toMatchObject({
      code: 'invalid_request',
    });
    expect((await runtime.settle(callId, { by: manager, happened: true, result: { paid: 250 } })).value).toEqual({
      paid: 250,
    });
  });
});
