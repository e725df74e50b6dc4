import { Agent, Runner, setTraceProcessors, setTracingDisabled, tool, Usage } from '@openai/agents';
import { ANSWER } from './task.js';

// Importing the package installs an exporter that sends traces to OpenAI.
setTracingDisabled(true);
setTraceProcessors([]);

export function prepare(task) {
  const tools = task.tools.map(({ schema, ...spec }) => tool({ ...spec, parameters: schema, execute: task.add }));
  const model = {
    async getResponse() {
      const call = task.nextCall();
      const item = call
        ? { type: 'function_call', callId: call.id, name: call.name, arguments: call.json }
        : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: ANSWER }] };
      return { output: [{ ...item, status: 'completed' }], usage: new Usage() };
    },
  };
  const agent = new Agent({ name: 'adder', model, tools });
  const runner = new Runner({ tracingDisabled: true });
  return async () => (await runner.run(agent, 'Go.', { maxTurns: task.steps })).finalOutput;
}
