import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { createRuntime, type Store } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';
import { defineTool } from '@countersign/core';
import { through } from '../../../loop/test/desk.js';
import { startWorker } from '../../src/index.js';
import { clerk, gate, hasLogged, manager, request, requestAndApprove, Site, sleep, until } from './site.js';
import { manualTime } from './time.js';

const HOUR = 3_600_000;

/** What a worker promises on every store. `newDatabase` gives a function that opens the same new database each time. */
export function keepsItsPromises(newDatabase: () => Promise<() => Store>, newTime = manualTime): void {
  let site: Site;
  let store: Store;

  beforeEach(async () => {
    site = new Site(await newDatabase());
    store = site.openStore();
  });
  afterEach(async () => {
    await site.close();
    await store.close?.();
  });

  const isIdle = async (): Promise<boolean> => (await store.listDue(Date.now() + HOUR, 1)).length === 0;

  it('runs what another runtime approves, once, with two workers', async () => {
    await Promise.all([site.work(), site.work()]);
    const web = site.deploy();
    const amounts = Array.from({ length: 20 }, (_, at) => at + 1);
    await request(web, 999);
    await Promise.all(amounts.map((amount) => requestAndApprove(web, amount)));
    await until(isIdle);
    expect([site.ledger.sort((a, b) => a - b), site.errors]).toEqual([amounts, []]);
  });

  it('does not wait for a poll after a decision in its own runtime', async () => {
    const { runtime } = await site.work({}, { pollIntervalMs: HOUR });
    await sleep(100);
    await requestAndApprove(runtime);
    await until(isIdle);
    expect(site.ledger).toEqual([250]);
  });

  it('takes what was decided, or set to expire, before any worker ran', async () => {
    const { clock, pass, until } = newTime();
    await requestAndApprove(site.deploy({ clock }));
    const { sessionId } = await request(site.deploy({ clock, expiresIn: 1500 }), 7);
    await site.work({ clock, limits: { timeoutMs: 2000 } });
    await until(() => site.ledger.length > 0);
    await pass(1500);
    await until(isIdle);
    expect([site.ledger, await hasLogged(store, sessionId, 'call.finished')]).toEqual([[250], true]);
  });

  it('expires a request, and lets the model hear of it', async () => {
    const model = scriptedModel([{ toolCalls: [{ name: 'refund', arguments: { amount: 250 } }] }, { text: 'Sorry.' }]);
    const { clock, pass, until } = newTime();
    const { runtime } = await site.work({ clock, model, expiresIn: 500 });
    await runtime.run({ input: 'Refund.', principal: clerk });
    await pass(500);
    await until(isIdle);
    expect(JSON.stringify(model.requests[1]!.messages.at(-1))).toContain('expired');
    expect([site.ledger, site.errors]).toEqual([[], []]);
  });

  it('takes an enqueued run to its pause, and from the decision to its end', async () => {
    const model = scriptedModel([{ toolCalls: [{ name: 'refund', arguments: { amount: 250 } }] }, { text: 'Paid.' }]);
    await site.work({ model });
    const web = site.deploy();
    const { sessionId } = await web.enqueue({ input: 'Refund.', principal: clerk });
    await until(() => hasLogged(store, sessionId, 'approval.requested'));
    const { items } = await web.approvals.list({ for: manager, status: 'pending' });
    await web.approvals.approve(items[0]!.id, { by: manager });
    await until(isIdle);
    expect(await web.resume(sessionId)).toMatchObject({ status: 'done', text: 'Paid.' });
    expect([site.ledger, model.requests.length]).toEqual([[250], 2]);
  });

  it('marks a call unknown when its process dies after the effect, and does not repeat it', async () => {
    const limits = { timeoutMs: 500 };
    const { clock, pass, until } = newTime();
    await site.work({ clock, limits });
    const append: Store['append'] = (id, version, events, index) =>
      site.ledger.length > 0 ? new Promise(() => {}) : store.append(id, version, events, index);
    const dying = through(store, { append });
    const paid = gate();
    const pay = defineTool({ name: 'pay', inputSchema: {}, handler: () => (paid.open(), site.ledger.push(1)) });
    void createRuntime({ tools: [pay], store: dying, clock, limits }).call({ name: 'pay', arguments: {} });
    await paid.opened;
    await pass(limits.timeoutMs);
    await until(async () => (await store.listCalls({ statuses: ['unknown'], order: 'oldest', limit: 1 })).length);
    expect(site.ledger).toEqual([1]);
  });

  it('backs off from sessions that fail, serves the others, and finishes them after a deploy', async () => {
    const { clock, pass, until } = newTime();
    const web = site.deploy({ clock });
    const failing = await Promise.all([1, 2, 3].map(() => web.enqueue({ input: 'Hello.' })));
    const { worker } = await site.work({ clock }, { concurrency: 1, pollIntervalMs: 10 });
    await until(() => site.errors.length >= 3);
    await requestAndApprove(web);
    await until(() => site.ledger.length > 0);
    await pass(1000);
    await until(() => site.errors.length >= 6);
    await worker.stop();
    for (const { sessionId } of failing) {
      const [first, second] = site.errors.filter((failure) => failure.sessionId === sessionId);
      expect(first!.error).toMatchObject({ code: 'invalid_setup' });
      expect((second?.at ?? Infinity) - first!.at).toBeGreaterThanOrEqual(1000);
    }
    const model = scriptedModel(failing.map(() => ({ text: 'Hello.' })));
    await site.work({ clock, model });
    await until(isIdle);
    expect([site.ledger, model.requests.length]).toEqual([[250], 3]);
  });

  it('asks a model that failed again, later, and keeps the run from being pruned meanwhile', async () => {
    const { clock, ...time } = newTime();
    const model = scriptedModel([() => Promise.reject(new Error('Overloaded.')), { text: 'Hello.' }]);
    const { runtime } = await site.work({ model, clock });
    const { sessionId } = await runtime.enqueue({ input: 'Hello.' });
    await until(() => site.errors.length > 0);
    expect([await store.prune(Date.now() + HOUR), model.requests.length]).toEqual([0, 1]);
    await time.until(() => hasLogged(store, sessionId, 'model.replied'));
    expect(site.errors).toMatchObject([{ sessionId, error: { code: 'model_failed' } }]);
  });

  it('leaves a run to the application once its model has failed maxModelAttempts times', async () => {
    const { clock, ...time } = newTime();
    const model = scriptedModel([]);
    const { runtime } = await site.work({ model, clock, limits: { maxModelAttempts: 2 } });
    await runtime.enqueue({ input: 'Hello.' });
    await time.until(isIdle);
    await until(() => site.errors.length === 2);
    expect(model.requests).toHaveLength(2);
    expect(site.errors[1]!.at - site.errors[0]!.at).toBeGreaterThanOrEqual(900);
  });

  it('asks the model once for each step, with four workers', async () => {
    let requests = 0;
    const generate = async () => (requests++, await sleep(30), { parts: [], finishReason: 'stop' as const });
    await Promise.all([1, 2, 3, 4].map(() => site.work({ model: { generate } }, { pollIntervalMs: 5 })));
    const web = site.deploy();
    for (let i = 0; i < 10; i++) await web.enqueue({ input: 'Hello.' });
    await until(isIdle);
    expect([requests, site.errors]).toEqual([10, []]);
  });

  it.each([
    ['lacks the tool', []],
    ['has another schema', [defineTool({ name: 'refund', inputSchema: { cents: Number }, handler: () => 0 })]],
  ])('leaves approved calls to another worker when it %s', async (_, tools) => {
    await site.work({ tools });
    const web = site.deploy();
    const sessionIds = await Promise.all([1, 2, 3].map((amount) => requestAndApprove(web, amount)));
    for (const sessionId of sessionIds) await until(() => hasLogged(store, sessionId, 'call.deferred'));
    await site.work();
    await until(isIdle);
    expect([site.ledger.sort(), site.errors]).toEqual([[1, 2, 3], []]);
  });

  it('denies an approved call whose tool no worker has had for deployGraceMs', async () => {
    const { clock, ...time } = newTime();
    await site.work({ tools: [], clock, limits: { deployGraceMs: 400 } });
    const web = site.deploy({ clock });
    await requestAndApprove(web);
    await time.until(isIdle);
    const [{ history }] = (await web.audit.list()).items;
    expect(history.slice(-2)).toMatchObject([{ code: 'tool_missing' }, { status: 'denied', code: 'changed' }]);
    expect(Date.parse(history.at(-1)!.at) - Date.parse(history.at(-2)!.at)).toBeGreaterThanOrEqual(400);
  });

  it('gives a worker that has the tool its time again after each passing failure there', async () => {
    const { clock, ...time } = newTime();
    const limits = { deployGraceMs: 400 };
    const web = site.deploy({ clock });
    const sessionId = await requestAndApprove(web);
    const lacking = await site.work({ tools: [], clock, limits });
    await time.until(() => hasLogged(store, sessionId, 'call.deferred'));
    await lacking.worker.stop();
    await site.deploy({ clock, authorize: () => Promise.reject(new Error('Down.')) }).resume(sessionId);
    await site.work({ tools: [], clock, limits });
    await time.until(isIdle);
    const [{ history }] = (await web.audit.list()).items;
    expect(history.slice(-4).map(({ code }) => code)).toEqual([
      'tool_missing',
      'check_failed',
      'tool_missing',
      'changed',
    ]);
  });

  it('tries an approved call again after authorize has failed', async () => {
    const { clock, ...time } = newTime();
    let checks = 0;
    await site.work({ clock, authorize: async () => ++checks > 1 || Promise.reject(new Error('Down.')) });
    await requestAndApprove(site.deploy({ clock }));
    await time.until(isIdle);
    expect([site.ledger, checks, site.errors.length]).toEqual([[250], 2, 1]);
  });

  it('is not held for ever, and closes, when its model never ends a reply', async () => {
    const model = scriptedModel([() => new Promise(() => {}), () => new Promise(() => {})]);
    const limits = { modelTimeoutMs: 50, maxModelAttempts: 1 };
    const { runtime } = await site.work({ model, limits }, { concurrency: 1 });
    for (const input of ['One.', 'Two.']) await runtime.enqueue({ input });
    await until(() => model.requests.length === 2);
    await runtime.close();
    expect(site.errors).toMatchObject(Array(2).fill({ error: { message: expect.stringContaining('modelTimeoutMs') } }));
  });

  it.each(['stop', 'close'])('on %s, finishes the sessions that it has and takes no more', async (how) => {
    const release = gate();
    let started = 0;
    const beforePaying = (): Promise<void> => (started++, release.opened);
    const { runtime, worker } = await site.work({ beforePaying }, { concurrency: 2 });
    const web = site.deploy();
    for (const amount of [1, 2, 3]) await requestAndApprove(web, amount);
    await until(() => started === 2);
    const stopped = (how === 'stop' ? worker.stop() : runtime.close()).then(() => site.ledger.length);
    await sleep(100);
    release.open();
    expect(await stopped).toBe(2);
    await worker.stop();
    await sleep(200);
    expect([started, (await store.listDue(Date.now() + HOUR, 9)).length, site.errors]).toEqual([2, 1, []]);
  });

  it('refuses a closed runtime and bad options', async () => {
    const runtime = site.deploy();
    await expect(startWorker(runtime, { concurrency: 0 })).rejects.toThrow('concurrency must be a whole number');
    await expect(startWorker(runtime, { pollIntervalMs: NaN })).rejects.toThrow('pollIntervalMs must be');
    await runtime.close();
    await expect(startWorker(runtime)).rejects.toMatchObject({ code: 'closed' });
  });
}
