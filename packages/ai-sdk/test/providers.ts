// The real provider packages of both specifications, and a loopback server for them to talk to.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { createAnthropic } from '@ai-sdk/anthropic';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import { aiSdkModel, type AiSdkLanguageModel, type AiSdkModelOptions } from '@countersign/ai-sdk';
import { defineTool, type Message, type Model, type ModelReply } from '@countersign/core';
import { afterEach } from '@jest/globals';
import { createAnthropic as createAnthropicV4 } from 'ai-sdk-anthropic-v4';
import { createGoogleGenerativeAI as createGoogleV4 } from 'ai-sdk-google-v4';
import { createOpenAI as createOpenAIV4 } from 'ai-sdk-openai-v4';
import { anthropic, chat, gemini, responses, type Script } from './dialects.js';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- request bodies are only asserted on
export type Body = any;

/** What a request says, in one form for every API. */
interface Sent {
  tools: { name: string; schema: unknown; strict?: boolean }[];
  history: Entry[];
}

export type Entry =
  | { kind: 'user' | 'assistant'; text: string }
  | { kind: 'call'; id: string; name: string; input: unknown }
  | { kind: 'result'; id: string; text: string };

const textEntries = (kind: string, content: Body): Body[] =>
  (typeof content === 'string' ? [{ text: content }] : (content ?? [])).map(({ text }: Body) => ({ kind, text }));
const callEntry = (id: string, call: Body) => ({
  kind: 'call',
  id,
  name: call.name,
  input: JSON.parse(call.arguments),
});

const APIS = {
  chat: {
    dialect: chat,
    read: (body: Body): Sent => ({
      tools: body.tools?.map(({ function: f }: Body) => ({ name: f.name, schema: f.parameters, strict: f.strict })),
      history: body.messages.flatMap(({ role, content, tool_calls, tool_call_id }: Body) => {
        if (role === 'tool') return { kind: 'result', id: tool_call_id, text: content };
        if (role !== 'user' && role !== 'assistant') return [];
        const calls = tool_calls?.map((call: Body) => callEntry(call.id, call.function)) ?? [];
        return [...(calls.length > 0 && !content ? [] : textEntries(role, content ?? '')), ...calls];
      }),
    }),
  },
  responses: {
    dialect: responses,
    read: (body: Body): Sent => ({
      tools: body.tools?.map(({ name, parameters, strict }: Body) => ({ name, schema: parameters, strict })),
      history: body.input.flatMap((item: Body) => {
        if (item.type === 'function_call') return callEntry(item.call_id, item);
        if (item.type === 'function_call_output') return { kind: 'result', id: item.call_id, text: item.output };
        return item.role === 'user' || item.role === 'assistant' ? textEntries(item.role, item.content) : [];
      }),
    }),
  },
  anthropic: {
    dialect: anthropic,
    read: (body: Body): Sent => ({
      tools: body.tools?.map(({ name, input_schema, strict }: Body) => ({ name, schema: input_schema, strict })),
      history: body.messages.flatMap(({ role, content }: Body) =>
        (content.length > 0 ? content : [{ text: '' }]).map((block: Body) => {
          if (block.type === 'tool_use') return { kind: 'call', id: block.id, name: block.name, input: block.input };
          if (block.type === 'tool_result') return { kind: 'result', id: block.tool_use_id, text: block.content };
          return { kind: role, text: block.text };
        }),
      ),
    }),
  },
  gemini: {
    dialect: gemini,
    read: (body: Body): Sent => ({
      tools: body.tools?.[0].functionDeclarations.map((f: Body) => ({
        name: f.name,
        schema: f.parametersJsonSchema ?? f.parameters,
      })),
      history: body.contents.flatMap(({ role, parts }: Body) =>
        (parts.length > 0 ? parts : [{ text: '' }]).map(
          ({ text, functionCall: call, functionResponse: result }: Body) => {
            if (call) return { kind: 'call', id: call.id, name: call.name, input: call.args };
            if (result)
              return { kind: 'result', id: result.id, text: result.response.content ?? result.response.error };
            return { kind: role === 'model' ? 'assistant' : role, text };
          },
        ),
      ),
    }),
  },
};

export interface Provider {
  api: keyof typeof APIS;
  version: string;
  create(settings: { baseURL: string; apiKey: string }): AiSdkLanguageModel;
}

export const PROVIDERS: Provider[] = [
  { api: 'chat', version: 'v3', create: (settings) => createOpenAI(settings).chat('gpt-4.1') },
  { api: 'chat', version: 'v4', create: (settings) => createOpenAIV4(settings).chat('gpt-4.1') },
  { api: 'responses', version: 'v3', create: (settings) => createOpenAI(settings)('gpt-5.5') },
  { api: 'responses', version: 'v4', create: (settings) => createOpenAIV4(settings)('gpt-5.5') },
  { api: 'anthropic', version: 'v3', create: (settings) => createAnthropic(settings)('claude-sonnet-4-5') },
  { api: 'anthropic', version: 'v4', create: (settings) => createAnthropicV4(settings)('claude-sonnet-4-5') },
  { api: 'gemini', version: 'v3', create: (settings) => createGoogleGenerativeAI(settings)('gemini-3-pro-preview') },
  { api: 'gemini', version: 'v4', create: (settings) => createGoogleV4(settings)('gemini-3-pro-preview') },
];

export const providersOf = (api: Provider['api']): Provider[] => PROVIDERS.filter((provider) => provider.api === api);

/** A script, the raw events of a stream, or a function that answers by itself. */
export type Answer = Script | object[] | ((response: ServerResponse) => void);

export interface Mock {
  model: Model;
  bodies: Body[];
  headers: IncomingHttpHeaders[];
  sent(index: number): Sent;
}

const servers: Server[] = [];

afterEach(() => {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
});

export function startEvents(response: ServerResponse, events: object[], written?: () => void): void {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''), written);
}

/** Serves the answers in order, repeating the last. */
export async function mock(provider: Provider, answers: Answer[], options: AiSdkModelOptions = {}): Promise<Mock> {
  const { dialect, read } = APIS[provider.api];
  const bodies: Body[] = [];
  const headers: IncomingHttpHeaders[] = [];
  const server = createServer(async (request, response) => {
    bodies.push(await json(request));
    headers.push(request.headers);
    const answer = answers[bodies.length - 1] ?? answers.at(-1)!;
    if (typeof answer === 'function') return answer(response);
    startEvents(response, Array.isArray(answer) ? answer : dialect(answer));
    response.end();
  });
  servers.push(server);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const baseURL = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const model = aiSdkModel(provider.create({ baseURL, apiKey: 'test' }), { retryDelayMs: 1, ...options });
  return { model, bodies, headers, sent: (index) => read(bodies[index]) };
}

export const countStock = defineTool({ name: 'count_stock', description: 'Count.', inputSchema: { sku: String } });
export const call = { id: 'call_1', name: 'count_stock', arguments: '{"sku":"A"}' };
export const question: Message = { role: 'user', text: 'How many?' };
export const request = { messages: [question], tools: [countStock] };

/** The history after a reply and its results, as it comes back from a log. */
export function historyAfter({ parts }: Pick<ModelReply, 'parts'>, before: Message[] = [question]): Message[] {
  const logged = parts.map((part, index) =>
    part.type === 'tool_call' ? { ...part, callId: `ours:${before.length}:${index}` } : part,
  );
  const results = logged
    .filter((part) => part.type === 'tool_call')
    .map(({ callId, name }) => ({ role: 'tool', callId, name, content: `result of ${callId}`, isError: false }));
  return JSON.parse(JSON.stringify([...before, { role: 'assistant', parts: logged }, ...results]));
}
