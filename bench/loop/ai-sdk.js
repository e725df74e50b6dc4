import { generateText, stepCountIs, tool, zodSchema } from 'ai';
import { ANSWER } from './task.js';

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

export function prepare(task) {
  // Wrapped once: a bare zod schema is converted to JSON Schema again at every step.
  const tools = Object.fromEntries(
    task.tools.map(({ name, description, schema }) => [
      name,
      tool({ description, inputSchema: zodSchema(schema), execute: task.add }),
    ]),
  );
  // Not the SDK's own mock, which keeps every request.
  const model = {
    specificationVersion: 'v3',
    provider: 'mock',
    modelId: 'mock',
    supportedUrls: {},
    async doGenerate() {
      const call = task.nextCall();
      const part = call
        ? { type: 'tool-call', toolCallId: call.id, toolName: call.name, input: call.json }
        : { type: 'text', text: ANSWER };
      return { content: [part], finishReason: { unified: call ? 'tool-calls' : 'stop' }, usage, warnings: [] };
    },
  };
  return async () => (await generateText({ model, tools, prompt: 'Go.', stopWhen: stepCountIs(task.steps) })).text;
}
