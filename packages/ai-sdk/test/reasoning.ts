// Replies that hold opaque provider data, and what must come back in the next request.
import type { AiSdkModelOptions } from '@countersign/ai-sdk';
import { anthropicBlock, responsesItem, type Script } from './dialects.js';
import { call, providersOf, type Body, type Provider } from './providers.js';

interface Replay {
  what: string;
  api: Provider['api'];
  options?: AiSdkModelOptions;
  script: Script;
  replayed(body: Body): unknown;
  expected: unknown[];
}

const thinking = { type: 'thinking', thinking: '' };
const signed = (signature: string) => ({ type: 'signature_delta', signature });
const summary = (summary_index: number, delta: string) =>
  ['part.added', 'text.delta', 'part.done'].map((event) => ({
    type: `response.reasoning_summary_${event}`,
    item_id: 'rs_1',
    summary_index,
    delta,
  }));
const reasoningItems = [
  ...responsesItem(0, { type: 'reasoning', id: 'rs_1' }, [...summary(0, 'First.'), ...summary(1, 'Second.')], {
    encrypted_content: 'enc+1/=',
  }),
  ...responsesItem(1, { type: 'reasoning', id: 'rs_2', encrypted_content: 'partial' }, [], {
    encrypted_content: 'enc2',
  }),
];
const functionCall = { type: 'function_call', call_id: call.id, name: call.name, arguments: call.arguments };
const geminiParts = [
  { text: 'Thinking.', thought: true, thoughtSignature: 'sig+1/=' },
  { text: 'Let me ', thoughtSignature: 'sig2' },
  { text: 'look.', thoughtSignature: 'sig3' },
  { functionCall: { id: 'a', name: call.name, args: { sku: 'A' } }, thoughtSignature: 'sig4' },
  { functionCall: { id: 'b', name: call.name, args: { sku: 'B' } } },
];

const REPLAYS: Replay[] = [
  {
    what: "Anthropic's signed, empty and redacted thinking",
    api: 'anthropic',
    script: {
      reasoning: [
        ...anthropicBlock(0, thinking, [{ type: 'thinking_delta', thinking: ' Count it.\n' }, signed('sig+1/=')]),
        ...anthropicBlock(1, { type: 'redacted_thinking', data: 'hidden' }),
        ...anthropicBlock(2, thinking, [signed('sig2')]),
      ],
      text: ['Let me look.'],
      calls: [call],
    },
    replayed: (body) => body.messages[1].content,
    expected: [
      { type: 'thinking', thinking: ' Count it.\n', signature: 'sig+1/=' },
      { type: 'redacted_thinking', data: 'hidden' },
      { type: 'thinking', thinking: '', signature: 'sig2' },
      { type: 'text', text: 'Let me look.' },
      { type: 'tool_use', id: call.id, name: call.name, input: { sku: 'A' } },
    ],
  },
  {
    what: "Gemini's thought signatures",
    api: 'gemini',
    script: { reasoning: geminiParts },
    replayed: (body) => body.contents[1].parts,
    expected: geminiParts,
  },
  {
    what: "OpenAI's encrypted reasoning items",
    api: 'responses',
    options: { providerOptions: { openai: { store: false } } },
    script: { reasoning: reasoningItems, calls: [call] },
    replayed: (body) => body.input.slice(1, -1),
    expected: [
      {
        type: 'reasoning',
        id: 'rs_1',
        encrypted_content: 'enc+1/=',
        summary: ['First.', 'Second.'].map((text) => ({ type: 'summary_text', text })),
      },
      { type: 'reasoning', id: 'rs_2', encrypted_content: 'enc2', summary: [] },
      functionCall,
    ],
  },
  {
    what: "OpenAI's stored reasoning items",
    api: 'responses',
    script: { reasoning: reasoningItems, text: ['Let me look.'], calls: [call] },
    replayed: (body) => body.input.slice(1, -1),
    expected: [...['rs_1', 'rs_2', 'msg_1'].map((id) => ({ type: 'item_reference', id })), functionCall],
  },
];

export const REPLAY_CASES = REPLAYS.flatMap((replay) =>
  providersOf(replay.api).map((provider) => ({ ...replay, provider, version: provider.version })),
);
