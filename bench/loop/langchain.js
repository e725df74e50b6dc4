import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage, createAgent, tool } from 'langchain';
import { ANSWER } from './task.js';

// Any one of several variables would send traces to LangSmith.
for (const name of Object.keys(process.env)) if (/^LANG(CHAIN|SMITH)_/.test(name)) delete process.env[name];

export function prepare(task) {
  const tools = task.tools.map((spec) => tool(task.add, spec));
  class MockModel extends BaseChatModel {
    _llmType() {
      return 'mock';
    }

    bindTools() {
      return this;
    }

    async _generate() {
      const call = task.nextCall();
      const calls = call ? [{ type: 'tool_call', id: call.id, name: call.name, args: JSON.parse(call.json) }] : [];
      const text = call ? '' : ANSWER;
      return { generations: [{ text, message: new AIMessage({ content: text, tool_calls: calls }) }] };
    }
  }
  const agent = createAgent({ model: new MockModel({}), tools });
  // The graph counts the model's reply and the call as a step each.
  const options = { recursionLimit: 2 * task.steps + 1 };
  return async () =>
    (await agent.invoke({ messages: [{ role: 'user', content: 'Go.' }] }, options)).messages.at(-1).text;
}
