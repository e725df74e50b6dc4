import { describe, expect, it } from '@jest/globals';
import { aiSdkTools } from '@countersign/ai-sdk';
import { createRuntime } from '@countersign/loop';
import { generateText, stepCountIs, streamText } from 'ai';
import { ALL_CASES, EXACT_AS_TEXT, EXACT_INPUTS, finder, LONG_ID } from '../../core/test/arguments/long-ids.js';
import { anthropic, anthropicBlock } from './dialects.js';
import { historyAfter, mock, PROVIDERS, providersOf, request } from './providers.js';
import { modelOf } from './tools-model.js';

const done = { text: ['Done.'] };
const callsOf = (texts) => texts.map((text, at) => ({ id: `c${at}`, name: 'find', arguments: text }));

async function run(provider, answer) {
  const { tool, seen } = finder();
  const { model, sent } = await mock(provider, [answer, done]);
  await createRuntime({ tools: [tool], model }).run({ input: 'Find.' });
  return { seen, results: sent(1).history.filter(({ kind }) => kind === 'result') };
}

describe.each(PROVIDERS)('a long id from $api ($version)', (provider) => {
  it('is exact or refused, and large quantities pass', async () => {
    const { seen } = await run(provider, { calls: callsOf(ALL_CASES) });
    const keptAsText = [...EXACT_AS_TEXT.map(([, input]) => input), { rows: [{ id: 1 }, { id: LONG_ID }] }];
    expect(seen).toEqual([...(provider.api === 'gemini' ? [] : keptAsText), ...EXACT_INPUTS]);
  });

  it('keeps its digits when the history is replayed', async () => {
    const { model, sent } = await mock(provider, [done]);
    const text = `{"rows":[{"id":${LONG_ID}}],"size":6.02e23,"whole":7}`;
    const messages = historyAfter({ parts: [{ type: 'tool_call', name: 'count_stock', arguments: text }] });
    await model.generate({ ...request, messages });
    const { input } = sent(0).history.find(({ kind }) => kind === 'call');
    expect(input).toEqual({ rows: [{ id: LONG_ID }], size: 6.02e23, whole: 7 });
  });
});

it.each(providersOf('gemini'))('tells Gemini ($version) which id to send as a string', async (provider) => {
  const { results } = await run(provider, { calls: callsOf([`{"rows":[{"id":${LONG_ID}}]}`]) });
  expect(results).toMatchObject([{ text: expect.stringMatching(/rows\[0\]\.id .*send it as a string/) }]);
});

it.each(providersOf('anthropic'))('refuses a long id that Anthropic ($version) sends parsed', async (provider) => {
  const block = anthropicBlock(0, { type: 'tool_use', id: 'c0', name: 'find', input: { whole: Number(LONG_ID) } });
  const { seen, results } = await run(provider, anthropic({ reasoning: block }));
  expect([seen, results.length]).toEqual([[], 1]);
});

it.each(providersOf('chat'))(
  'takes a round 19-digit number from OpenAI ($version), which sends text',
  async (provider) => {
    const { seen } = await run(provider, { calls: callsOf(['{"size":1000000000000000000}']) });
    expect(seen).toEqual([{ size: 1e18 }]);
  },
);

it.each([
  ['generateText', generateText],
  ['streamText', streamText],
])('refuses each id that %s has rounded, and takes large quantities', async (_, generate) => {
  const { tool, seen } = finder();
  const tools = await aiSdkTools(createRuntime({ tools: [tool] }));
  const model = modelOf(ALL_CASES.map((text) => [['find', text]]));
  const result = await generate({ model, tools, prompt: 'Find.', stopWhen: stepCountIs(ALL_CASES.length) });
  const [first] = await result.steps;
  expect(first.toolResults[0].output.content).toMatch(/whole .*send it as a string/);
  expect(seen).toEqual(EXACT_INPUTS);
});
