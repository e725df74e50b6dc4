import { fromProviderCall, toolDefinitions } from '@countersign/core';
import type { Caller, ToolRuntime } from '@countersign/loop';
import { tool, type Tool } from '@openai/agents';

export async function openAiAgentsTools(runtime: ToolRuntime, principal: Caller, runId: string): Promise<Tool[]> {
  const specs = await runtime.tools({ principal });
  return toolDefinitions(specs, 'openai').map(({ function: { name, description = '', parameters } }) => {
    const call = (input: unknown, callId?: string, signal?: AbortSignal) => {
      const asked = fromProviderCall(specs, 'openai', { name, arguments: input });
      return runtime.call({ ...asked, principal, signal, key: JSON.stringify([runId, callId, asked]) });
    };
    return tool({
      name,
      description,
      parameters: parameters as never,
      strict: false,
      errorFunction: null,
      needsApproval: async (_, input, callId) => (await call(input, callId)).status === 'waiting',
      execute: async (input, _, details) => (await call(input, details?.toolCall?.callId, details?.signal)).content,
    });
  });
}
