import { describe, expect, it } from '@jest/globals';
import { Approval, Param, Tool } from '@countersign/decorators';
import { createRuntime } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';
import { Transform } from 'class-transformer';
import { IsDate, IsInt } from 'class-validator';
import {
  clerk,
  desk,
  diesAt,
  expectPaired,
  gate,
  manager,
  overHundred,
  refundOf,
  resultsIn,
  sleep,
  through,
  until,
} from './desk.js';

/** The faults that other tool frameworks have had with approvals. `openStore` gives an empty store. */
export function describeApprovalFaults(storeName, openStore) {
  const open = async () => desk(await openStore());
  const ask = (runtime, amount = 250, more = {}) => runtime.call({ ...refundOf(amount), principal: clerk, ...more });
  const approve = (runtime, id, more = {}) => runtime.approvals.approve(id, { by: manager, ...more });
  const chat = (runtime, more = {}) => runtime.run({ input: 'Go on.', principal: clerk, ...more });

  describe(`approvals in ${storeName}`, () => {
    it('pays once when one approval is resumed in turn and at once', async () => {
      const { deploy, ledger } = await open();
      const { sessionId, approvalId } = await ask(deploy());
      await approve(deploy(), approvalId);
      await Promise.all(Array.from({ length: 8 }, () => deploy().resume(sessionId)));
      expect(await deploy().resume(sessionId)).toMatchObject({ status: 'done', calls: [{ value: { paid: 250 } }] });
      expect(ledger).toEqual([250]);
    });

    it('pays once and reports unknown when the process dies between the effect and its result', async () => {
      const { deploy, ledger, store } = await open();
      const { sessionId, approvalId } = await ask(deploy());
      await approve(deploy(), approvalId);
      const doomed = diesAt(store, 'call.finished');
      void deploy({ timeoutMs: 500 }, { store: doomed.store }).resume(sessionId);
      await doomed.died;
      await until(async () => (await deploy().resume(sessionId)).status !== 'running');
      expect(await deploy().resume(sessionId)).toMatchObject({ status: 'unknown', calls: [{ status: 'unknown' }] });
      expect(ledger).toEqual([250]);
    });

    it('refuses a late yes for a rejected call, and leaves the next call waiting', async () => {
      const { deploy, ledger } = await open();
      const model = scriptedModel([{ toolCalls: [refundOf(101)] }, { toolCalls: [refundOf(102)] }]);
      const runtime = deploy({}, { model });
      const { sessionId, approvals } = await chat(runtime);
      await runtime.approvals.reject(approvals[0].id, { by: manager });
      await runtime.resume(sessionId);
      await expect(approve(runtime, approvals[0].id)).rejects.toMatchObject({ code: 'already_decided' });
      expect((await runtime.resume(sessionId)).approvals).toMatchObject([
        { input: { amount: 102 }, status: 'pending' },
      ]);
      expect(ledger).toEqual([]);
    });

    it('keeps calls apart when the provider reuses one id, in a turn and across turns', async () => {
      const { deploy, ledger } = await open();
      const [a, b, c] = [101, 102, 103].map((amount) => ({ ...refundOf(amount), id: 'call_0' }));
      const runtime = deploy({}, { model: scriptedModel([{ toolCalls: [a, b] }, { toolCalls: [c] }]) });
      const { sessionId, approvals } = await chat(runtime);
      await approve(runtime, approvals[0].id);
      await runtime.resume(sessionId);
      expect(ledger).toEqual([101]);
      await approve(runtime, approvals[1].id);
      const third = await runtime.resume(sessionId);
      expect([third.status, ledger]).toEqual(['waiting', [101, 102]]);
      expect(new Set([...approvals, ...third.approvals].map(({ id }) => id)).size).toBe(3);
    });

    it.each([undefined, null, 'false', 'true', 1])('runs nothing when onApproval gives %p', async (answer) => {
      const { deploy, ledger } = await open();
      const runtime = deploy({ approval: 'always' }, { model: scriptedModel([{ toolCalls: [refundOf(5)] }]) });
      expect((await chat(runtime, { onApproval: () => answer })).status).toBe('waiting');
      expect(ledger).toEqual([]);
    });

    it('does not let onApproval answer for a manager', async () => {
      const { deploy, ledger } = await open();
      const runtime = deploy({}, { model: scriptedModel([{ toolCalls: [refundOf(250)] }]) });
      expect((await chat(runtime, { principal: manager, onApproval: () => true })).status).toBe('waiting');
      expect(ledger).toEqual([]);
    });

    it('tells the model that the outcome is unknown when a handler outlives its deadline', async () => {
      const { deploy, ledger, pay } = await open();
      const slow = gate();
      const model = scriptedModel([{ toolCalls: [refundOf(5)] }, { text: 'It needs checking.' }]);
      const runtime = deploy({ timeoutMs: 400, handler: (input) => slow.opened.then(() => pay(input)) }, { model });
      const { sessionId, calls } = await chat(runtime);
      expect(calls[0].status).toBe('unknown');
      expect(model.requests[1].messages.at(-1)).toMatchObject({
        isError: false,
        content: expect.stringContaining('unknown'),
      });
      slow.open();
      await until(async () => (await runtime.resume(sessionId)).calls[0].status === 'ok');
      expect([ledger, model.requests.length]).toEqual([[5], 2]);
    });

    it("keeps two tenants' users with one id apart", async () => {
      const { deploy, ledger } = await open();
      const [north, south] = ['north', 'south'].map((tenant) => ({ id: '7', tenant }));
      const runtime = deploy({ approval: 'always' }, { model: scriptedModel([{ text: 'Hello.' }]) });
      const mine = await ask(runtime, 5, { principal: north, key: 'k' });
      const { sessionId } = await chat(runtime, { principal: north });
      for (const other of [south, { id: '7' }]) {
        expect((await runtime.approvals.list({ for: other, includeOwn: true })).items).toEqual([]);
        const attempts = [
          () => runtime.approvals.get(mine.approvalId, { for: other }),
          () => runtime.approvals.approve(mine.approvalId, { by: other }),
          () => runtime.approvals.withdraw(mine.approvalId, { by: other }),
          () => runtime.session(mine.sessionId, { for: other }),
          () => runtime.resume(mine.sessionId, { for: other }),
          () => chat(runtime, { principal: other, sessionId }),
        ];
        for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject({ code: 'not_found' });
      }
      await runtime.approvals.approve(mine.approvalId, { by: north });
      await runtime.resume(mine.sessionId);
      const theirs = await ask(runtime, 5, { principal: south, key: 'k' });
      expect([theirs.status, theirs.callId === mine.callId, ledger]).toEqual(['waiting', false, [5]]);
    });

    it('applies a @Transform once for the policy, the approver and the handler', async () => {
      const store = through(await openStore());
      const seen = [];
      @Tool({ name: 'ship' })
      @Approval({
        when: (input) => (seen.push(['policy', input.crates]), true),
        approvers: ['manager'],
        editable: ['crates'],
      })
      class Ship {
        @Param() @IsInt() @Transform(({ value }) => value * 12) crates!: number;
        execute() {
          seen.push(['handler', this.crates]);
        }
      }
      const restart = () => createRuntime({ tools: [Ship], store });
      const { sessionId, approvalId } = await restart().call({
        name: 'ship',
        arguments: '{"crates":2}',
        principal: clerk,
      });
      await expect(approve(restart(), approvalId, { edit: { crates: 12 } })).rejects.toMatchObject({
        code: 'invalid_edit',
      });
      expect((await approve(restart(), approvalId)).input).toEqual({ crates: 24 });
      await restart().resume(sessionId);
      expect(seen).toEqual([
        ['policy', 24],
        ['handler', 24],
      ]);
    });

    it('shows the predicate a quoted amount as a number', async () => {
      const { deploy } = await open();
      const approval = ({ amount }) => typeof amount === 'number' && amount > 100;
      expect(await ask(deploy({ approval }), '250')).toMatchObject({
        status: 'waiting',
        repairs: [{ path: 'amount' }],
      });
    });

    it('gives the handler a real instance with the approved date and default after a restart', async () => {
      const store = through(await openStore());
      const ran = [];
      @Tool({ name: 'book' })
      @Approval({ approvers: ['manager'], editable: ['from'] })
      class Book {
        @Param({ type: Date }) @IsDate() from!: Date;
        @Param({ type: Date }) @IsDate() bookedAt: Date = new Date();
        execute() {
          ran.push(this);
        }
      }
      const restart = () => createRuntime({ tools: [Book], store });
      for (const edit of [undefined, { from: '2027-04-01T12:00:00+02:00' }]) {
        const call = await restart().call({
          name: 'book',
          arguments: { from: '2027-03-01T09:00:00Z' },
          principal: clerk,
        });
        await sleep(5);
        const { input } = await approve(restart(), call.approvalId, { edit });
        await sleep(5);
        await restart().resume(call.sessionId);
        const [booking] = ran.splice(0);
        expect(booking).toBeInstanceOf(Book);
        expect([booking.from, booking.bookedAt]).toEqual([
          new Date(edit?.from ?? input.from),
          new Date(input.bookedAt),
        ]);
      }
    });

    it('runs only the second of two calls, and gives both results in call order', async () => {
      const { deploy, ledger } = await open();
      const model = scriptedModel([{ toolCalls: [refundOf(101), refundOf(102)] }, { text: 'Done.' }]);
      const runtime = deploy({}, { model });
      const { sessionId, approvals } = await chat(runtime);
      await approve(runtime, approvals[1].id);
      expect((await runtime.resume(sessionId)).status).toBe('waiting');
      await runtime.approvals.reject(approvals[0].id, { by: manager, reason: 'a duplicate' });
      expect((await runtime.resume(sessionId)).status).toBe('done');
      expect(resultsIn(model.requests[1])).toEqual([expect.stringContaining('a duplicate'), '{"paid":102}']);
      expect(ledger).toEqual([102]);
    });

    it('runs a free call beside a waiting one, each once', async () => {
      const { deploy, ledger } = await open();
      const runtime = deploy(
        {},
        { model: scriptedModel([{ toolCalls: [refundOf(250), refundOf(5)] }, { text: 'Done.' }]) },
      );
      const { sessionId, approvals } = await chat(runtime);
      expect(ledger).toEqual([5]);
      await approve(runtime, approvals[0].id);
      await runtime.resume(sessionId);
      expect(ledger).toEqual([5, 250]);
    });

    it('still waits for the same approvers after a deploy relaxes the policy', async () => {
      const { deploy, ledger } = await open();
      const { sessionId, approvalId } = await ask(deploy());
      const relaxed = deploy({ approval: 'never' });
      expect((await relaxed.resume(sessionId, { onApproval: () => true })).status).toBe('waiting');
      await expect(approve(relaxed, approvalId, { by: clerk })).rejects.toMatchObject({ code: 'forbidden' });
      expect(ledger).toEqual([]);
    });

    it.each([
      ['renames the tool and keeps its binding ID', { name: 'pay_back', bindingId: 'refund' }, 'ok'],
      [
        'rewords the schema and orders it differently',
        {
          inputSchema: {
            additionalProperties: false,
            required: ['amount', 'order'],
            type: 'object',
            properties: { amount: { type: 'number', description: 'Euros.' }, order: { type: 'string' } },
          },
        },
        'ok',
      ],
      ['renames the tool and its binding ID', { name: 'pay_back' }, 'denied'],
      ['changes the schema', { inputSchema: { type: 'object', properties: { order: {}, amount: {} } } }, 'denied'],
      ['changes the version', { version: 2 }, 'denied'],
      ['asks for another approver', { approval: { ...overHundred, approvers: ['finance'] } }, 'denied'],
    ])('after a deploy that %s', async (_, change, status) => {
      const { deploy, ledger } = await open();
      const { sessionId, approvalId } = await ask(deploy());
      await approve(deploy(), approvalId);
      const [call] = (await deploy(change).resume(sessionId)).calls;
      expect([call.status, call.reason, ledger]).toEqual(
        status === 'ok' ? ['ok', undefined, [250]] : ['denied', 'changed', []],
      );
    });

    it.each([
      ['loses the role', (principal) => ({ ...principal, roles: [] })],
      ['is gone', () => null],
      ['comes back as someone else', (principal) => ({ ...principal, tenant: 'south' })],
    ])('does not run when the requester %s while the call waits', async (_, refreshPrincipal) => {
      const { deploy, ledger } = await open();
      const runtime = deploy(
        {},
        { authorize: (_, { principal }) => principal.roles.includes('clerk'), refreshPrincipal },
      );
      const { sessionId, approvalId } = await ask(runtime);
      await approve(runtime, approvalId);
      expect((await runtime.resume(sessionId)).calls).toMatchObject([{ status: 'denied', reason: 'forbidden' }]);
      expect(ledger).toEqual([]);
    });

    it('runs an edit, and shows both amounts to the model and in the audit trail', async () => {
      const { deploy, ledger } = await open();
      const model = scriptedModel([{ toolCalls: [refundOf(250)] }, { text: 'Done.' }]);
      const runtime = deploy({}, { model });
      const { sessionId, approvals } = await chat(runtime);
      await approve(runtime, approvals[0].id, { edit: { amount: 180 }, comment: 'Less the postage.' });
      await runtime.resume(sessionId);
      expect(ledger).toEqual([180]);
      expect(resultsIn(model.requests[1])[0]).toMatch(/amount from 250 to 180.*"paid":180/s);
      expect((await runtime.audit.list({ tenant: 'north' })).items[0].history).toMatchObject([
        { type: 'proposed', by: clerk },
        { type: 'requested', input: { amount: 250 } },
        { type: 'approved', by: manager, edit: { amount: 180 }, comment: 'Less the postage.' },
        { type: 'started', input: { amount: 180 } },
        { type: 'finished', status: 'ok' },
      ]);
    });

    it('answers "any news?" while a call waits, and tells the outcome later', async () => {
      const { deploy, ledger } = await open();
      const model = scriptedModel([{ toolCalls: [refundOf(250)] }, { text: 'Not yet.' }, { text: 'It is paid.' }]);
      const { sessionId, approvals } = await chat(deploy({}, { model }));
      const news = await chat(deploy({}, { model }), { sessionId, input: 'any news?' });
      expect(news).toMatchObject({ status: 'waiting', text: 'Not yet.', calls: [{ status: 'waiting' }] });
      expect(resultsIn(model.requests[1])).toEqual([expect.stringContaining('waits for approval')]);
      await approve(deploy(), approvals[0].id);
      expect(await deploy({}, { model }).resume(sessionId)).toMatchObject({ status: 'done', text: 'It is paid.' });
      const { messages } = model.requests[2];
      expect(messages.at(-1)).toMatchObject({ role: 'notice', text: expect.stringMatching(/"status":"ok".*paid/) });
      expect(messages.slice(0, 4)).toEqual(model.requests[1].messages);
      expectPaired(messages);
      expect(ledger).toEqual([250]);
    });

    it('lets the first of two racing decisions stand', async () => {
      const { deploy, ledger } = await open();
      const { sessionId, approvalId } = await ask(deploy());
      const [yes, no] = await Promise.allSettled([
        approve(deploy(), approvalId),
        deploy().approvals.reject(approvalId, { by: manager }),
      ]);
      await deploy().resume(sessionId);
      expect([yes, no].map((answer) => answer.reason?.code).filter(Boolean)).toEqual(['already_decided']);
      expect(ledger).toEqual(yes.status === 'fulfilled' ? [250] : []);
    });
  });
}
