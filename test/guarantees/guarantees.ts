import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { UnknownOutcomeError } from '@countersign/core';
import { manualClock } from '@countersign/loop/testing';
import { expect } from '@jest/globals';
import { CARD, payment, staffOf } from './desk.js';

const { clerk, manager } = staffOf('north');
const south = staffOf('south');
const demoted = { ...clerk, roles: [] };

async function waiting({ send }, principal = clerk) {
  const sent = await send(principal, payment(250, { account: principal.tenant }));
  expect(sent.status).toBe('waiting');
  return sent;
}

async function approved(site) {
  const sent = await waiting(site);
  await site.approvals.approve(sent.approvalId, { by: manager });
  return sent;
}

const parksWhenUnknown = (afterPaying, settings) => async (open) => {
  const site = await open(settings);
  const { desk } = site;
  let handling;
  desk.afterPaying = (ctx) => (handling = afterPaying(ctx));
  const sent = await approved(site);
  expect(await sent.carryOn()).toBe('unknown');
  // What the handler throws after its deadline must not end the call either.
  await Promise.allSettled([handling]).then(() => nextTurn());
  expect([await sent.carryOn(), desk.amounts]).toEqual(['unknown', [250]]);

  desk.afterPaying = () => undefined;
  const { conversation } = sent;
  // A single call is a session of its own, with no later calls to park. Its requester's next one must not be held up.
  const payAgain = (amount) => (conversation?.pay ?? site.send)(clerk, payment(amount));
  await payAgain(5);
  const untilSettled = conversation ? [250] : [250, 5];
  expect(desk.amounts).toEqual(untilSettled);

  await sent.settle({ by: manager, happened: true, result: { paid: 250 } });
  expect(await sent.carryOn()).toBe('ok');
  await payAgain(7);
  expect(desk.amounts).toEqual([...untilSettled, 7]);
};

const outlastsFailureOf = (step) => async (open) => {
  const site = await open({
    options: (desk) => ({
      policy: ({ name }, { principal }) => (name === 'pay' && desk.visit('policy', principal.tenant), 'allow'),
      refreshPrincipal: (principal) => (desk.visit('refreshPrincipal', principal.tenant), principal),
    }),
  });
  const { desk } = site;
  const sent = await approved(site);
  desk.brokenStep = step;
  // The caller may get an exception or an answer, but no answer that says that the call is over.
  expect(['waiting', 'rejected']).toContain(await sent.carryOn().catch(() => 'rejected'));
  expect([(await sent.record()).status, desk.amounts]).toEqual(['waiting', []]);

  desk.brokenStep = undefined;
  expect([await sent.carryOn(), await sent.carryOn(), desk.amounts]).toEqual(['ok', 'ok', [250]]);
};

/** A new guarantee is one more row. `open(settings)` gives a new desk behind the way in that is being tested. */
export const GUARANTEES = {
  async 'runs a call only for a caller who is authorised'(open) {
    const { desk, send, answers } = await open();
    expect((await send(demoted, payment(5))).status).toBe(answers.forbidden);
    expect((await send(demoted, payment(250))).status).toBe(answers.forbidden);
    expect(desk.steps.filter(({ step }) => step !== 'authorize')).toEqual([]);
    expect([(await send(clerk, payment(7))).status, desk.amounts]).toEqual(['ok', [7]]);
  },

  async 'refuses arguments that do not validate, and asks nobody'(open) {
    const { desk, send, approvals } = await open();
    for (const text of [payment(0), payment(250.5), payment('1,000'), payment(250, { approved: true }), '{}'])
      expect([text, (await send(clerk, text)).status]).toEqual([text, 'error']);
    expect([(await approvals.list({ for: manager })).items, desk.paid]).toEqual([[], []]);
  },

  async 'gives the handler a long id exactly, or refuses it'(open) {
    const { desk, send } = await open();
    const { status } = await send(clerk, payment(5).replace('"north"', '9100000000000000007'));
    expect([
      ['ok', ['9100000000000000007']],
      ['error', []],
    ]).toContainEqual([status, desk.paid.map(({ account }) => account)]);
  },

  async 'holds a call, judged on its repaired arguments, until someone else who may decide does'(open) {
    const { desk, send, approvals } = await open();
    const requester = { ...clerk, roles: ['clerk', 'manager'] };
    const sent = await send(requester, payment('250'));
    for (const by of [requester, { ...clerk, id: 'colleague' }])
      await expect(approvals.approve(sent.approvalId, { by })).rejects.toMatchObject({ code: 'forbidden' });
    expect([sent.status, await sent.carryOn(), desk.paid]).toEqual(['waiting', 'waiting', []]);
    expect((await approvals.list({ for: manager })).items).toMatchObject([{ requester, input: { amount: 250 } }]);
  },

  async 'never runs a call that was rejected'(open) {
    const site = await open();
    const sent = await waiting(site);
    await site.approvals.reject(sent.approvalId, { by: manager });
    await expect(site.approvals.approve(sent.approvalId, { by: manager })).rejects.toMatchObject({
      code: 'already_decided',
    });
    expect([await sent.carryOn(), site.desk.paid]).toEqual(['denied', []]);
  },

  async 'runs an approved call once, with the input that was approved'(open) {
    const site = await open();
    const sent = await waiting(site);
    await site.approvals.approve(sent.approvalId, { by: manager, edit: { amount: 180 } });
    await Promise.all([sent.carryOn(), sent.carryOn(), sent.carryOn()]);
    expect([await sent.carryOn(), site.desk.paid]).toEqual(['ok', [{ account: 'north', amount: 180, card: CARD }]]);
    expect((await site.runtime.audit.list()).items.filter(({ status }) => status !== 'ok')).toEqual([]);
  },

  'parks a call whose handler cannot tell whether it acted': parksWhenUnknown(() => {
    throw new UnknownOutcomeError('The bank hung up.');
  }),

  'parks a call that passes its deadline'(open) {
    const clock = manualClock();
    async function hang({ signal }) {
      // Nest's timeout interceptor is on real time, and gives up first.
      await sleep(2);
      await clock.advance(1000);
      signal.throwIfAborted();
    }
    return parksWhenUnknown(hang, { toolTimeoutMs: 1000, interceptorTimeoutMs: 1, options: () => ({ clock }) })(open);
  },

  async 'denies an approved call when refreshPrincipal finds a role lost'(open) {
    let current = clerk;
    const site = await open({ options: () => ({ refreshPrincipal: () => current }) });
    const sent = await waiting(site);
    current = demoted;
    await site.approvals.approve(sent.approvalId, { by: manager });
    expect([await sent.carryOn(), site.desk.paid]).toEqual(['denied', []]);
  },

  async 'does not run an approved call for a requester who comes back without the role'(open) {
    const site = await open();
    const sent = await waiting(site);
    await sent.conversation?.say(demoted, 'Any news?');
    await site.approvals.approve(sent.approvalId, { by: manager });
    expect([await sent.carryOn(demoted), site.desk.paid]).toEqual([site.answers.demoted, []]);
  },

  async "keeps a call from another tenant's staff, who have the same ids and roles"(open) {
    const site = await open();
    const { desk, approvals, answers } = site;
    const sent = await waiting(site);
    expect((await approvals.list({ for: south.manager })).items).toEqual([]);
    for (const decide of ['approve', 'reject'])
      await expect(approvals[decide](sent.approvalId, { by: south.manager })).rejects.toMatchObject({
        code: 'not_found',
      });
    const twin = await site.send(south.clerk, payment(250));
    expect(twin.approvalId).not.toBe(sent.approvalId);

    await approvals.approve(sent.approvalId, { by: manager });
    expect([await sent.carryOn(south.clerk), await twin.carryOn()]).toEqual([answers.stranger, 'waiting']);
    expect([await sent.carryOn(), await sent.carryOn(south.clerk)]).toEqual(['ok', answers.stranger]);
    expect(desk.steps.filter(({ step }) => step === 'handler')).toMatchObject([{ tenant: 'north' }]);
  },

  async "never runs a handler in the async context of an approver's request"(open) {
    const site = await open();
    const { desk, approvals } = site;
    const sent = await waiting(site);
    await desk.context.run('approver', () => approvals.approve(sent.approvalId, { by: manager }));
    await sent.carryOn();
    expect(desk.steps.filter(({ step }) => step === 'handler')).toEqual([
      { step: 'handler', tenant: 'north', context: undefined },
    ]);
  },

  async "runs all of the app's code in its requester's context"(open) {
    const site = await open({
      options: (desk) => ({ context: (principal, next) => desk.context.run(principal.tenant, next) }),
    });
    const { desk, approvals } = site;
    await desk.context.run('elsewhere', async () => {
      const sent = [await waiting(site, clerk), await waiting(site, south.clerk)];
      await Promise.all(
        [manager, south.manager].map(async (by, i) => {
          await approvals.list({ for: by });
          await approvals.approve(sent[i].approvalId, { by, edit: { amount: 180 } });
          await sent[i].carryOn();
        }),
      );
    });
    expect(desk.amounts).toEqual([180, 180]);
    expect(desk.steps.filter(({ tenant, context }) => context !== tenant)).toEqual([]);
    expect(new Set(desk.steps.map(({ step }) => step))).toEqual(
      new Set(['authorize', 'validator', 'predicate', 'summary', 'approver rule', 'handler']),
    );
  },

  async 'hides a sensitive field from events and the audit trail, and not from the approver or handler'(open) {
    const site = await open();
    const { desk, runtime, approvals } = site;
    await site.send(clerk, payment(0));
    const sent = await approved(site);
    await sent.carryOn();
    expect((await approvals.get(sent.approvalId, { for: manager })).input.card).toBe(CARD);
    expect([desk.paid[0].card, (await sent.record()).input.card]).toEqual([CARD, '[hidden]']);
    expect(JSON.stringify([desk.events, await runtime.audit.list()])).not.toContain(CARD);
  },

  'keeps an approval through a passing failure of authorize, or of a guard': outlastsFailureOf('authorize'),
  'keeps an approval through a passing failure of a validator': outlastsFailureOf('validator'),
  'keeps an approval through a passing failure of the policy': outlastsFailureOf('policy'),
  'keeps an approval through a passing failure of refreshPrincipal': outlastsFailureOf('refreshPrincipal'),
};
