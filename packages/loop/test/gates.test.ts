import { describe, expect, it } from '@jest/globals';
import { defineTool, UnknownOutcomeError } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';
import { clerk, desk, manager, overHundred, refundOf } from './desk.js';

const withRoles = (id, ...roles) => ({ id, roles, tenant: 'north' });

async function waiting(approval) {
  const site = desk();
  const runtime = site.deploy({ approval });
  const call = await runtime.call({ ...refundOf(250), principal: clerk });
  const approve = (by, more = {}) => runtime.approvals.approve(call.approvalId, { by, ...more });
  return { ...site, ...call, runtime, approve };
}

describe('who may approve', () => {
  it('is anyone with one of the listed roles', async () => {
    const { approve } = await waiting({ approvers: ['manager', 'director'] });
    await expect(approve(withRoles('ann', 'auditor'))).rejects.toThrow('it needs the role manager or director');
    expect((await approve(withRoles('dee', 'director'))).status).toBe('approved');
  });

  it('must pass both layers when one names roles and the other is a function', async () => {
    const { approve } = await waiting([{ approvers: ['manager'] }, { approvers: ({ id }) => id === 'dee' }]);
    await expect(approve(manager)).rejects.toThrow('its approver rule does not allow them');
    await expect(approve(withRoles('dee'))).rejects.toThrow('it needs the role manager');
    expect((await approve(withRoles('dee', 'manager'))).status).toBe('approved');
  });

  it('is still asked for the logged role once the tool is gone, so that the request can be rejected', async () => {
    const { store, approvalId } = await waiting(overHundred);
    const { approvals } = createRuntime({ store });
    await expect(approvals.reject(approvalId, { by: withRoles('ann') })).rejects.toThrow('needs the role manager');
    expect((await approvals.reject(approvalId, { by: manager })).status).toBe('rejected');
  });

  it('is nobody once the function that said so is gone', async () => {
    const { store, approvalId } = await waiting({ approvers: () => true });
    await expect(createRuntime({ store }).approvals.approve(approvalId, { by: manager })).rejects.toThrow(
      'is no longer bound',
    );
  });
});

describe('an approved call', () => {
  it('is denied if the field that its approver edited has been locked since', async () => {
    const { approve, deploy, sessionId, ledger } = await waiting(overHundred);
    await approve(manager, { edit: { amount: 200 } });
    const { calls } = await deploy({ approval: { ...overHundred, editable: ['order'] } }).resume(sessionId);
    expect([calls[0].reason, calls[0].content, ledger]).toEqual([
      'changed',
      expect.stringContaining('amount, which may no longer be edited'),
      [],
    ]);
  });

  it('does not ask again a rule that has already let its approver decide', async () => {
    let isOnDuty = true;
    const { approve, runtime, sessionId, ledger } = await waiting({ approvers: () => isOnDuty });
    await approve(manager);
    isOnDuty = false;
    await runtime.resume(sessionId);
    expect(ledger).toEqual([250]);
  });
});

describe('a policy of several layers', () => {
  it('lets a call run when no layer asks', async () => {
    expect((await waiting([{ when: () => false }, 'never'])).status).toBe('ok');
  });

  it('takes its summary from the first layer that has one', async () => {
    const { runtime, approvalId } = await waiting([{ approvers: ['manager'] }, { summary: () => 'Refund A-1' }]);
    expect((await runtime.approvals.get(approvalId)).summary).toBe('Refund A-1');
  });

  it('asks nobody when the summary is not text', async () => {
    const { status, errors } = await waiting({ summary: () => ({ amount: 250 }) });
    expect([status, String(errors[0])]).toEqual(['error', expect.stringContaining('must return text')]);
  });
});

it.each([{}, { idempotent: true }])('a call that did not wait reports its repairs: %j', async (tool) => {
  const runtime = desk().deploy(tool);
  const repairsOf = async (amount) => (await runtime.call(refundOf(amount))).repairs;
  expect([await repairsOf('5'), await repairsOf(5)]).toEqual([[expect.objectContaining({ path: 'amount' })], []]);
});

it('a parked session may still read', async () => {
  const balance = defineTool({ name: 'balance', inputSchema: {}, readOnly: true, handler: () => 900 });
  const model = scriptedModel([
    { toolCalls: [refundOf(250)] },
    { toolCalls: [{ name: 'balance' }, refundOf(5)] },
    { text: 'Noted.' },
  ]);
  const handler = () => Promise.reject(new UnknownOutcomeError('The bank hung up.'));
  const runtime = desk().deploy({ handler }, { model, tools: [balance] });
  const say = () => runtime.run({ input: 'Go.', principal: clerk, sessionId: 'chat' });
  await runtime.approvals.approve((await say()).approvals[0].id, { by: manager });
  await runtime.resume('chat');
  expect((await say()).calls.slice(-2).map(({ status }) => status)).toEqual(['ok', 'denied']);
});
