import { describe, expect, it } from '@jest/globals';
import { aiSdkModel, type AiSdkLanguageModel, type AiSdkModelOptions } from '@countersign/ai-sdk';
import { defineTool, toolDefinitions } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { toStrictJsonSchema } from 'openai/lib/transform';
import { z } from 'zod';
import { call, mock, PROVIDERS, providersOf, request, type Body } from './providers.js';

const done = { text: ['Done.'] };
const OPENAI = [...providersOf('chat'), ...providersOf('responses')];
const labels = defineTool({ name: 'label', inputSchema: z.object({ labels: z.record(z.string(), z.string()) }) });
const manyTools = Array.from({ length: 129 }, (_, index) => defineTool({ name: `t${index}`, inputSchema: {} }));

function recording(inputSchema: z.ZodType) {
  const inputs: unknown[] = [];
  return { inputs, tool: defineTool({ name: call.name, inputSchema, handler: (input) => inputs.push(input) }) };
}

const [GEMINI_V3] = providersOf('gemini');

it("keeps a root union and a bound that Google's v3 package would drop", async () => {
  const { tool } = recording(z.union([z.object({ id: z.number().max(9) }), z.object({ sku: z.string() })]));
  const { model, sent } = await mock(GEMINI_V3!, [done]);
  await model.generate({ ...request, tools: [tool] });
  expect(sent(0).tools[0]!.schema).toMatchObject({
    description: expect.stringContaining('one of'),
    properties: { id: { description: 'At most 9.' }, sku: { type: 'string' } },
  });
});

describe.each(PROVIDERS.filter((provider) => provider !== GEMINI_V3))('$api ($version)', (provider) => {
  it("is sent what toolDefinitions gives for the model's provider", async () => {
    const { tool } = recording(z.union([z.object({ 'filter[id]': z.number() }), z.object({ sku: z.string() })]));
    const expected = {
      chat: toolDefinitions([tool], 'openai')[0]!.function.parameters,
      responses: toolDefinitions([tool], 'openai')[0]!.function.parameters,
      anthropic: toolDefinitions([tool], 'anthropic')[0]!.input_schema,
      gemini: toolDefinitions([tool], 'gemini')[0]!.parametersJsonSchema,
    };
    const { model, sent } = await mock(provider, [done]);
    await model.generate({ ...request, tools: [tool] });
    expect(sent(0).tools[0]!.schema).toEqual(expected[provider.api]);
  });
});

describe.each(OPENAI)('strict mode on $api ($version)', (provider) => {
  const schema = z.object({ sku: z.string(), id: z.number().optional(), link: z.url().optional() });

  it('is on for each tool that it can express', async () => {
    const { model, sent } = await mock(provider, [done], { strict: true });
    await model.generate({ ...request, tools: [recording(schema).tool, labels] });
    const { tools } = sent(0);
    expect(tools.map(({ strict }) => strict)).toEqual([true, false]);
    expect(toStrictJsonSchema(tools[0]!.schema as Body)).toEqual(tools[0]!.schema);
  });

  it('gives the handler no null for an optional field, and still refuses bad calls, with repair off', async () => {
    const { tool, inputs } = recording(schema);
    const calls = [
      '{"sku":"good","id":null,"link":null}',
      '{"sku":"off the wire","id":null,"link":"no link"}',
      '{"sku":"rounded","id":12345678901234567890,"link":null}',
      '{"sku":"twice","id":null,"id":1,"link":null}',
    ].map((text, index) => ({ ...call, id: `c${index}`, arguments: text }));
    const { model } = await mock(provider, [{ calls }, done], { strict: true });
    await createRuntime({ tools: [tool], model, repair: false }).run({ input: 'Count.' });
    expect(inputs).toStrictEqual([{ sku: 'good' }]);
  });

  it('sends no request with too many tools', async () => {
    const { model, bodies } = await mock(provider, [done]);
    await expect(model.generate({ ...request, tools: manyTools })).rejects.toThrow(/at most 128 tools/);
    expect(bodies).toEqual([]);
  });
});

describe.each(providersOf('anthropic'))('strict mode on $api ($version)', (provider) => {
  it('renames an odd key and says a bound, and the handler gets what it declared', async () => {
    const { tool, inputs } = recording(z.object({ 'page[size]': z.number().max(5), state: z.enum(['open']) }));
    const { input_schema } = toolDefinitions([tool], 'anthropic-strict')[0]!;
    const [key] = Object.keys(input_schema.properties!);
    const calls = [5, 6].map((n) => ({
      ...call,
      id: `c${n}`,
      arguments: JSON.stringify({ [key!]: n, state: 'Open' }),
    }));
    const { model, sent } = await mock(provider, [{ calls }, done], { strict: true });
    await createRuntime({ tools: [tool], model, repair: false }).run({ input: 'Count.' });
    expect(sent(0).tools).toEqual([{ name: call.name, schema: input_schema, strict: true }]);
    expect(inputs).toEqual([{ 'page[size]': 5, state: 'open' }]);
  });
});

describe('the target', () => {
  const named = (provider: string, options?: AiSdkModelOptions) => {
    const model: AiSdkLanguageModel = {
      specificationVersion: 'v3',
      provider,
      modelId: 'm',
      doStream: () => Promise.reject(new Error('sent')),
    };
    return aiSdkModel(model, options);
  };

  it.each([
    ['azure.responses', /OpenAI takes at most 128/],
    ['google.vertex.chat', /Vertex AI takes at most 128/],
    ['vertex.anthropic.messages', /sent/],
    ['ollama.chat', /sent/],
  ])('of %s sets its limit on tools', async (provider, outcome) => {
    await expect(named(provider).generate({ ...request, tools: manyTools })).rejects.toThrow(outcome);
  });

  it('can be named, for a gateway that speaks one API to the models of another', async () => {
    const { model, sent } = await mock(OPENAI[0]!, [done], { target: 'anthropic', strict: true });
    await model.generate({ ...request, tools: manyTools });
    expect(sent(0).tools.filter(({ strict }) => strict)).toHaveLength(20);
  });

  it('is refused at once when it is unknown, has no strict mode, or contradicts strict', () => {
    expect(() => named('openai.chat', { target: 'claude' as never })).toThrow(/target must be one of openai,/);
    expect(() => named('google.generative-ai', { strict: true })).toThrow(/no strict mode is known for google/);
    expect(() => named('openai.chat', { target: 'openai-strict', strict: false })).toThrow(/contradicts/);
  });
});
