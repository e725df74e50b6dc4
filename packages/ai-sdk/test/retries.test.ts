import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { describe, expect, it } from '@jest/globals';
import type { AiSdkModelOptions } from '@countersign/ai-sdk';
import { chat } from './dialects.js';
import { call, mock, PROVIDERS, providersOf, request, startEvents, type Answer } from './providers.js';

const done = { text: ['Done.'] };
const openai = PROVIDERS[0]!;

const refusal =
  (status: number, headers: Record<string, string> = {}, details?: object[]) =>
  (response: ServerResponse): void => {
    const error = { type: 'refused', status: 'REFUSED', code: status, message: 'Not now.', details };
    response.writeHead(status, headers).end(JSON.stringify({ type: 'error', error }));
  };

/** The first wait that an answer leads to. The wait is aborted, so no test sits through it. */
async function firstWait(answer: Answer, options: AiSdkModelOptions = {}): Promise<number> {
  const controller = new AbortController();
  const reason = new Error('stopped by the test');
  let wait = NaN;
  const onRetry = ({ delayMs }: { delayMs: number }): void => {
    wait = delayMs;
    setImmediate(() => controller.abort(reason));
  };
  const { model, bodies } = await mock(openai, [answer], { ...options, onRetry });
  await expect(model.generate({ ...request, signal: controller.signal })).rejects.toBe(reason);
  expect(bodies).toHaveLength(1);
  return wait;
}

describe.each(PROVIDERS)('retries with $api ($version)', (provider) => {
  it('send the same request again after a 429, a 503 and a lost connection', async () => {
    const delays: number[] = [];
    const answers: Answer[] = [refusal(429, { 'retry-after-ms': '20' }), refusal(503), (r) => r.destroy(), done];
    const { model, bodies } = await mock(provider, answers, { onRetry: ({ delayMs }) => delays.push(delayMs) });
    expect(await model.generate(request)).toMatchObject({ parts: [{ text: 'Done.' }] });
    expect(bodies).toEqual(Array(4).fill(bodies[0]));
    expect(delays[0]).toBeGreaterThanOrEqual(20);
  });

  it.each([400, 401])('do not follow a %i', async (status) => {
    const { model, bodies } = await mock(provider, [refusal(status), done]);
    await expect(model.generate(request)).rejects.toMatchObject({
      code: 'model_failed',
      message: `${model.provider} (${model.modelId}) failed: HTTP ${status}, Not now.`,
      cause: { statusCode: status },
    });
    expect(bodies).toHaveLength(1);
  });

  it('never repeat text that was passed on', async () => {
    const { model, bodies } = await mock(provider, [{ text: ['Half'], end: 'error' }, done]);
    const shown: string[] = [];
    await expect(model.generate({ ...request, onText: (delta) => shown.push(delta) })).rejects.toThrow('not retried');
    expect([shown, bodies.length]).toEqual([['Half'], 1]);
  });

  it('keep nothing of a broken attempt', async () => {
    const { model } = await mock(provider, [{ text: ['Half'], calls: [call], end: 'none' }, done]);
    expect(await model.generate(request)).toMatchObject({ parts: [{ text: 'Done.' }] });
  });
});

describe.each(providersOf('chat'))('a stream in progress ($version)', (provider) => {
  it('is retried when its connection is lost', async () => {
    const cut: Answer = (response) =>
      startEvents(response, chat({ calls: [call], end: 'none' }), () => response.destroy());
    const { model } = await mock(provider, [cut, done]);
    expect(await model.generate(request)).toMatchObject({ parts: [{ text: 'Done.' }] });
  });

  it('is closed by an abort, and not retried', async () => {
    const controller = new AbortController();
    const reason = new Error('stopped by the test');
    let closed: Promise<unknown> | undefined;
    const { model, bodies } = await mock(provider, [
      (response) => {
        closed = once(response, 'close');
        startEvents(response, chat({ text: ['Half'], end: 'none' }));
      },
    ]);
    const reply = model.generate({ ...request, signal: controller.signal, onText: () => controller.abort(reason) });
    await expect(reply).rejects.toBe(reason);
    await closed;
    expect(bodies).toHaveLength(1);
  });
});

describe('the wait before a retry', () => {
  const date = 'Mon, 01 Jan 2001 00:00:00 GMT';

  it.each<[string, Answer, number]>([
    ['seconds', refusal(429, { 'retry-after': '30' }), 30_000],
    ['milliseconds', refusal(429, { 'retry-after-ms': '30500.5' }), 30_501],
    ['both', refusal(429, { 'retry-after': '30', 'retry-after-ms': '100' }), 30_000],
    ["a date on the server's clock", refusal(503, { date, 'retry-after': date.replace(':00 ', ':40 ') }), 40_000],
    ["Gemini's retryDelay", refusal(429, {}, [{ retryDelay: '37s' }]), 37_000],
  ])('is never shorter than asked for in %s', async (_, answer, asked) => {
    const wait = await firstWait(answer);
    expect(wait).toBeGreaterThanOrEqual(asked);
    expect(wait).toBeLessThanOrEqual(asked + 1);
  });

  it.each(['soon', '-5', '0', date])('is the usual one when Retry-After is "%s"', async (value) => {
    const wait = await firstWait(refusal(429, { 'retry-after': value }), { retryDelayMs: 10_000 });
    expect(wait).toBeGreaterThanOrEqual(5000);
    expect(wait).toBeLessThanOrEqual(10_000);
  });

  it('differs between callers who were told the same time', async () => {
    const ask = () => firstWait(refusal(429, { 'retry-after': '30' }), { retryDelayMs: 10_000 });
    expect(new Set(await Promise.all([ask(), ask(), ask(), ask()])).size).toBeGreaterThan(1);
  });

  it('doubles up to its limit, until the retries are used up', async () => {
    const delays: number[] = [];
    const options = { maxRetries: 5, retryDelayMs: 4, maxRetryDelayMs: 16 };
    const { model, bodies } = await mock(openai, [refusal(500)], {
      ...options,
      onRetry: (r) => delays.push(r.delayMs),
    });
    await expect(model.generate(request)).rejects.toThrow('failed after 6 attempts: HTTP 500, Not now.');
    expect(bodies).toHaveLength(6);
    [4, 8, 16, 16, 16].forEach((most, index) => {
      expect(delays[index]).toBeGreaterThanOrEqual(most / 2);
      expect(delays[index]).toBeLessThanOrEqual(most);
    });
  });

  it('is refused when the provider asks for too long a one', async () => {
    const { model, bodies } = await mock(openai, [refusal(429, { 'retry-after': '3600' }), done]);
    await expect(model.generate(request)).rejects.toThrow(/a wait of 3600 s.*raise maxRetryDelayMs/);
    expect(bodies).toHaveLength(1);
  });
});

it('sends nothing when the signal is already aborted', async () => {
  const { model, bodies } = await mock(openai, [done]);
  await expect(model.generate({ ...request, signal: AbortSignal.abort('no') })).rejects.toBe('no');
  expect(bodies).toEqual([]);
});
