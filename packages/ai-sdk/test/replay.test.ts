import { expect, it } from '@jest/globals';
import { call, historyAfter, mock, providersOf, request } from './providers.js';
import { REPLAY_CASES } from './reasoning.js';

it.each(REPLAY_CASES)('replays $what unchanged and in order, after a trip through JSON ($version)', async (replay) => {
  const before = await mock(replay.provider, [replay.script], replay.options);
  const shown: string[] = [];
  const reply = await before.model.generate({ ...request, onText: (delta) => shown.push(delta) });
  expect(shown.join('')).toMatch(/^(Let me look\.)?$/);

  const after = await mock(replay.provider, [{ text: ['Done.'] }], replay.options);
  await after.model.generate({ ...request, messages: historyAfter(reply) });
  expect(replay.replayed(after.bodies[0])).toEqual(replay.expected);
});

it.each(providersOf('gemini'))('keeps a signature that Gemini sends after the text ($version)', async (provider) => {
  const { model, bodies } = await mock(provider, [
    { reasoning: [{ text: 'Three.' }, { text: '', thoughtSignature: 's' }] },
  ]);
  await model.generate({ ...request, messages: historyAfter(await model.generate(request)) });
  expect(bodies[1].contents[1].parts).toEqual([{ text: 'Three.', thoughtSignature: 's' }]);
});

it.each(providersOf('gemini'))('replays a signed image ($version)', async (provider) => {
  const image = { inlineData: { mimeType: 'image/png', data: 'AAEC' }, thoughtSignature: 's' };
  const { model, bodies } = await mock(provider, [{ reasoning: [image] }]);
  await model.generate({ ...request, messages: historyAfter(await model.generate(request)) });
  expect(bodies[1].contents[1].parts).toEqual([image]);
});

it.each(providersOf('anthropic'))(
  "continues another provider's session without its data ($version)",
  async (provider) => {
    const reasoning = [
      { text: 'Thinking.', thought: true, thoughtSignature: 'gemini-1' },
      { text: '', thoughtSignature: 'gemini-2' },
    ];
    const gemini = await mock(providersOf('gemini')[1]!, [{ reasoning, calls: [call] }]);
    const { model, bodies } = await mock(provider, [{ text: ['Done.'] }]);
    await model.generate({ ...request, messages: historyAfter(await gemini.model.generate(request)) });
    expect(bodies[0].messages[1].content).toEqual([
      { type: 'tool_use', id: call.id, name: call.name, input: { sku: 'A' } },
    ]);
  },
);
