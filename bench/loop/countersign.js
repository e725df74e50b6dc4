import { defineTool } from '@countersign/core';
import { createRuntime, memoryStore } from '@countersign/loop';
import { ANSWER } from './task.js';

export function prepare(task) {
  const tools = task.tools.map(({ schema, ...spec }) =>
    defineTool({ ...spec, inputSchema: schema, handler: task.add }),
  );
  const model = {
    async generate() {
      const call = task.nextCall();
      const part = call ? { type: 'tool_call', name: call.name, arguments: call.json } : { type: 'text', text: ANSWER };
      return { parts: [part], finishReason: 'stop' };
    },
  };
  // Few sessions are kept, so that the peer in this process does not pay to mark our heap.
  const runtime = createRuntime({ tools, model, store: memoryStore({ maxSessions: 10 }) });
  return async () => (await runtime.run({ input: 'Go.', maxSteps: task.steps })).text;
}
