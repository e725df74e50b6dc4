import { MockLanguageModelV3, simulateReadableStream } from 'ai/test';

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** Answers by how far the turn has come, as a real model would on a replay. Each step is a list of calls. */
export function modelOf(steps, idOf = () => 'call_0') {
  const reply = ({ prompt }) => {
    const turn = prompt.slice(prompt.findLastIndex(({ role }) => role === 'user'));
    const calls = steps[turn.filter(({ role }) => role === 'assistant').length] ?? [];
    const content = calls.map(([toolName, input]) => ({
      type: 'tool-call',
      toolCallId: idOf(),
      toolName,
      input: typeof input === 'string' ? input : JSON.stringify(input),
    }));
    return { content, finishReason: { unified: calls.length > 0 ? 'tool-calls' : 'stop' }, usage, warnings: [] };
  };
  return new MockLanguageModelV3({
    doGenerate: async (request) => reply(request),
    doStream: async (request) => {
      const { content, finishReason } = reply(request);
      const chunks = [...content, { type: 'finish', finishReason, usage }];
      return { stream: simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null }) };
    },
  });
}
