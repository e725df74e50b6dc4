import { LLMock } from '@copilotkit/aimock';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { AppProcess } from './app-process.js';

let app: AppProcess;
beforeEach(() => (app = new AppProcess()).start(), 60_000);
afterEach(() => app.remove());

const answerTo = async (user: string, message: string) => (await app.chat(user, message)).at(-1);
const answer = (text: string) => ({ type: 'run.finished', status: 'done', text: expect.stringContaining(text) });

it('listens on loopback, says what is a stand-in, and keeps two tenants apart', async () => {
  expect(app.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(app.output).toMatch(/Model: a stand-in[^]*sign-in is a demo/);

  const [north, south] = await Promise.all(
    ['sam', 'sofia'].map((user) => app.chat(user, 'Refund 40 on A-1002: Dented.')),
  );
  expect(north!.at(-1)).toMatchObject(answer('only 18.00 left'));
  expect(south!.map(({ type }) => type)).toContain('text.delta');
  expect(app.ledger()).toEqual([{ tenant: 'south', orderId: 'A-1002', amount: 40, issuedBy: 'sofia' }]);
  expect(await (await app.request('maria', '/refunds')).json()).toEqual([]);

  const { sessionId } = south![0]!;
  expect((await app.request('sofia', `/chat/${sessionId}`)).status).toBe(200);
  expect((await app.request('sam', `/chat/${sessionId}`)).status).toBe(404);
  expect((await app.request('sam', '/chat', { message: 'Hello.', sessionId })).status).toBe(404);
});

it('holds routes and tools to one guard and one DTO, and only tools to approval', async () => {
  const refund = { orderId: 'A-1001', amount: 250, reason: 'Broken.' };
  expect((await app.request('nobody', '/chat', { message: 'Hello.' })).status).toBe(401);
  expect((await app.request('sam', '/refunds', refund)).status).toBe(403);
  expect(await answerTo('val', 'Refund 5 on A-1001')).toMatchObject(answer('not offered'));
  expect((await app.request('maria', '/refunds', { ...refund, amount: 0 })).status).toBe(400);
  expect(await answerTo('sam', 'Refund 0 on A-1001')).toMatchObject(answer('amount'));
  expect(await answerTo('maria', 'Refund 250 on A-1001')).toMatchObject({ status: 'waiting' });
  expect(app.ledger()).toEqual([]);

  expect((await app.request('maria', '/refunds', refund)).status).toBe(201);
  expect(app.ledger()).toEqual([{ tenant: 'north', orderId: 'A-1001', amount: 250, issuedBy: 'maria' }]);
});

it('asks the provider that COUNTERSIGN_MODEL names', async () => {
  const mock = new LLMock({ host: '127.0.0.1', port: 0 });
  mock.onMessage('Where is A-1002?', { content: 'On its way.' });
  await mock.start();
  try {
    await app.stop('SIGTERM');
    await app.start({ COUNTERSIGN_MODEL: 'openai:gpt-5.5', OPENAI_API_KEY: 'test', OPENAI_BASE_URL: `${mock.url}/v1` });
    expect(await answerTo('sam', 'Where is A-1002?')).toMatchObject(answer('On its way.'));
    expect(app.output).not.toContain('stand-in');
  } finally {
    await mock.stop();
  }
});
