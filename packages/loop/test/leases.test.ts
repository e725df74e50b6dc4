import { describe, expect, it } from '@jest/globals';
import { startWorker } from '@countersign/loop/internal';
import { manualClock, scriptedModel } from '@countersign/loop/testing';
import { after, desk, gate, never, refundOf, through, until } from './desk.js';

describe('the lease', () => {
  it('lets one process ask the model, however often others resume', async () => {
    const { deploy, ledger } = desk();
    const clock = manualClock();
    const polled = [];
    const step = (reply) => async () => {
      // Each request outlasts several leases, so its holder must renew.
      for (let poll = 0; poll < 3; poll++) {
        await clock.advance('50s');
        polled.push((await deploy({}, { model, clock }).resume('chat')).status);
      }
      return reply;
    };
    const model = scriptedModel(
      [{ toolCalls: [refundOf(1)] }, { toolCalls: [refundOf(2)] }, { text: 'Done.' }].map(step),
    );
    const { text } = await deploy({}, { model, clock }).run({ input: 'Go.', sessionId: 'chat' });
    expect([text, model.requests.length, ledger, polled]).toEqual(['Done.', 3, [1, 2], Array(9).fill('running')]);
  });

  it('is written in events that the first release can read', async () => {
    const { deploy, store } = desk();
    const principal = { id: 'ada' };
    const { sessionId } = await deploy().enqueue({ input: 'Go.', principal });
    await deploy({}, { model: scriptedModel([{ text: 'Hello.' }]) }).resume(sessionId);
    const opened = { type: 'session.opened', kind: 'run', principal };
    expect(await store.read(sessionId, 0)).toMatchObject([
      opened,
      { type: 'run.started' },
      { ...opened, lease: { holder: expect.any(String) } },
      { type: 'model.replied' },
    ]);
  });

  it('of a dead process lapses within a minute, however long a handler may take', async () => {
    const { deploy } = desk();
    const [clock, asked] = [manualClock(), gate()];
    const limits = { timeoutMs: 3_600_000 };
    const frozen = { now: clock.now, setTimer: () => () => {} };
    const model = scriptedModel([() => (asked.open(), never()), { text: 'Hello.' }]);
    void deploy({}, { model, limits, clock: frozen }).run({ input: 'Go.', sessionId: 'chat' });
    await asked.opened;
    await clock.advance('1m');
    expect((await deploy({}, { model, limits, clock }).resume('chat')).text).toBe('Hello.');
  });

  it('goes to one of many that resume at once', async () => {
    const { deploy } = desk();
    const model = scriptedModel([{ text: 'Hello.' }]);
    const { sessionId } = await deploy().enqueue({ input: 'Go.' });
    await Promise.all(Array.from({ length: 8 }, () => deploy({}, { model }).resume(sessionId)));
    expect([(await deploy().resume(sessionId)).text, model.requests.length]).toEqual(['Hello.', 1]);
  });

  it('lapses when its holder goes silent, whose late reply is then dropped', async () => {
    const { deploy, ledger, store } = desk();
    const [frozen, clock, late] = [manualClock(0), manualClock(0), gate()];
    const limits = { leaseMs: 5000 };
    const model = scriptedModel([() => late.opened, { toolCalls: [refundOf(2)] }, { text: 'Done.' }]);
    const first = deploy({}, { model, limits, clock: frozen }).run({ input: 'Go.', sessionId: 'chat' });
    await until(() => model.requests.length === 1);
    await clock.advance(4999);
    const other = deploy({}, { model, limits, clock });
    expect([(await other.resume('chat')).status, await store.listDue(clock.now(), 1)]).toEqual(['running', []]);
    await clock.advance(1);
    expect([await store.listDue(clock.now(), 1), (await other.resume('chat')).text]).toEqual([['chat'], 'Done.']);
    late.open({ toolCalls: [refundOf(1)] });
    expect([(await first).text, ledger]).toEqual(['Done.', [2]]);
  });

  it('is given up by a process that fails, so that another need not wait', async () => {
    const { deploy, store } = desk();
    const model = scriptedModel([{ text: 'Lost.' }, { text: 'Hello.' }]);
    const append = (...args) =>
      args[2][0]?.type === 'model.replied' ? Promise.reject(new Error('Down.')) : store.append(...args);
    const failing = deploy({}, { model, store: through(store, { append }) });
    await expect(failing.run({ input: 'Go.', sessionId: 'chat' })).rejects.toThrow('Down.');
    expect((await deploy({}, { model }).resume('chat')).text).toBe('Hello.');
  });
});

describe('a model request', () => {
  it('is aborted at its deadline, and a resume asks again with a fresh signal', async () => {
    const clock = manualClock();
    const signals = [];
    const model = scriptedModel(
      [never, () => ({ text: 'Hello.' })].map(
        (reply) =>
          ({ signal }) => (signals.push(signal), reply()),
      ),
    );
    const runtime = desk().deploy({}, { model, clock });
    await expect(after(clock, '10m', runtime.run({ input: 'Go.', sessionId: 'chat' }))).rejects.toMatchObject({
      code: 'model_failed',
      message: expect.stringContaining('limits.modelTimeoutMs'),
    });
    expect((await runtime.resume('chat')).text).toBe('Hello.');
    expect(signals.map(({ reason }) => reason?.name)).toEqual(['TimeoutError', undefined]);
  });
});

it("a caller who polls a run whose model is down uses up none of the workers' tries", async () => {
  const { deploy, errors } = desk();
  const clock = manualClock();
  let isDown = true;
  const reply = { parts: [{ type: 'text', text: 'Hello.' }], finishReason: 'stop' };
  const model = { generate: async () => (isDown ? Promise.reject(new Error('Down.')) : reply) };
  const runtime = deploy({}, { model, clock, limits: { maxModelAttempts: 2 } });
  await startWorker(runtime);
  const { sessionId } = await runtime.enqueue({ input: 'Go.' });
  await until(() => errors.length > 0);
  for (let poll = 0; poll < 5; poll++) await expect(runtime.resume(sessionId)).rejects.toThrow('Down.');
  isDown = false;
  await until(
    async () => (await clock.advance('1s'), JSON.stringify((await runtime.session(sessionId)).rows).includes('Hello.')),
  );
  await runtime.close();
});
