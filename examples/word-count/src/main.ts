import { createRuntime } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';
import { WordCount } from './word-count.js';

const text = process.argv.slice(2).join(' ') || 'The loop keeps state explicit.';

const runtime = createRuntime({
  tools: [WordCount],
  model: scriptedModel([{ toolCalls: [{ name: 'word_count', arguments: { text } }] }, { text: 'Counted.' }]),
});

const { session } = await runtime.run({ input: `Count the words in: ${text}` });
for (const { kind, payload } of session.rows) {
  console.log(kind.padEnd(12), kind === 'tool_result' ? payload.content : JSON.stringify(payload));
}
await runtime.close();
