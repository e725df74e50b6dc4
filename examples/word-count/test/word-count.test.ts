import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, it } from '@jest/globals';
import { createRuntime } from '@countersign/loop';
import { WordCount } from '../src/word-count.js';

it('prints the count in a tool_result row', () => {
  const main = fileURLToPath(new URL('../dist/esm/main.js', import.meta.url));
  expect(execFileSync(process.execPath, [main], { encoding: 'utf8' })).toMatch(/^tool_result +\{"words":5\}$/m);
});

it.each([
  [{ text: '' }, 0],
  [{ text: ' to be\tor\nnot  to be ' }, 6],
  [{ text: 'to be or not to be', unique: true }, 4],
])('counts %j as %i', async (input, words) => {
  const result = await createRuntime({ tools: [WordCount] }).call({ name: 'word_count', arguments: input });
  expect(result).toMatchObject({ status: 'ok', value: { words } });
});

it('names the field that is wrong', async () => {
  const runtime = createRuntime({ tools: [WordCount] });
  const result = await runtime.call({ name: 'word_count', arguments: { text: 'a'.repeat(100_001) } });
  expect(result).toMatchObject({ error: { code: 'invalid_arguments', issues: [{ path: 'text' }] } });
});
