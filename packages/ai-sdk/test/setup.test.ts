import { describe, expect, it } from '@jest/globals';
import { createOpenAI } from '@ai-sdk/openai';
import { aiSdkModel } from '@countersign/ai-sdk';
import { mock, PROVIDERS, providersOf, request } from './providers.js';

const settings = { baseURL: 'http://127.0.0.1/never-called', apiKey: 'test' };
const openai = createOpenAI(settings);

describe('aiSdkModel', () => {
  it.each(PROVIDERS)('takes $api of specification $version', ({ create, version }) => {
    const model = create(settings);
    expect(model.specificationVersion).toBe(version);
    expect(aiSdkModel(model)).toMatchObject({ provider: model.provider, modelId: model.modelId });
  });

  it.each<[string, unknown, RegExp]>([
    ['a string', 'openai/gpt-5.5', /"openai\/gpt-5.5" is a name, not a model/],
    ['a provider', openai, /a provider, not a model/],
    ['an embedding model', openai.embedding('text-embedding-3-small'), /not an AI SDK language model/],
    ['nothing', undefined, /not an AI SDK language model/],
    [
      'an older model',
      { specificationVersion: 'v2', provider: 'old', doStream() {} },
      /old implements specification v2/,
    ],
  ])('refuses %s, and says what to pass', (_, model, message) => {
    expect(() => aiSdkModel(model as never)).toThrow(message);
  });

  it.each<[object, RegExp]>([
    [{ maxTokens: 5 }, /no option "maxTokens".*maxOutputTokens/],
    [{ maxRetries: -1 }, /maxRetries must be a whole number/],
    [{ temperature: '0.2' }, /temperature must be a number/],
    [{ maxRetryDelayMs: Infinity }, /maxRetryDelayMs must be/],
    [{ providerOptions: { store: false } }, /keyed by provider/],
  ])('refuses the options %j', (options, message) => {
    expect(() => aiSdkModel(openai('gpt-5.5'), options)).toThrow(message);
  });

  it.each(providersOf('chat'))(
    'passes settings on, and reports those that are ignored ($version)',
    async (provider) => {
      const warnings: unknown[] = [];
      const { model, bodies } = await mock(provider, [{ text: ['Done.'] }], {
        temperature: 0,
        seed: 7,
        stopSequences: ['END'],
        topK: 3,
        providerOptions: { openai: { user: 'ada' } },
        onWarning: (warning) => warnings.push(warning),
      });
      await model.generate(request);
      expect(bodies[0]).toMatchObject({ temperature: 0, seed: 7, stop: ['END'], user: 'ada', stream: true });
      expect(warnings).toMatchObject([{ type: 'unsupported', feature: 'topK' }]);
    },
  );
});
