import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, it } from '@jest/globals';
import { createRuntime } from '@countersign/loop';
import { localSandbox } from '@countersign/sandbox';
import { TextStats } from '../src/text-stats.js';

const folder = mkdtempSync(`${tmpdir()}/word-count-test-`);
mkdirSync(`${folder}/workspace`);
writeFileSync(`${folder}/workspace/notes.txt`, 'one two\nthree\n');
writeFileSync(`${folder}/outside.txt`, 'not to be counted');
afterAll(() => rmSync(folder, { recursive: true }));

const errors: unknown[] = [];
const runtime = createRuntime({
  onError: (error) => void errors.push(error),
  tools: [TextStats],
  sandboxes: { local: localSandbox({ root: `${folder}/workspace` }) },
});
const count = (input: object) => runtime.call({ name: 'text_stats', arguments: input, sandbox: 'local' });

it('counts the file that the model wrote', () => {
  const main = fileURLToPath(new URL('../dist/esm/count-file.js', import.meta.url));
  const printed = execFileSync(process.execPath, [main], { encoding: 'utf8' });
  expect(printed).toMatch(/^tool_result +\{"words":7,"characters":53,"lines":2\}$/m);
});

it.each([
  [{ text: '' }, 0, 0, 0],
  [{ text: 'a\r\n\nb 🙂' }, 3, 7, 3],
  [{ text: 'To be to BE', unique: true }, 4, 11, 1],
  [{ text: 'To be to BE', unique: true, lowercase: true }, 2, 11, 1],
  [{ path: 'notes.txt' }, 3, 14, 2],
])('counts %j as %i words, %i characters and %i lines', async (input, words, characters, lines) => {
  expect(await count(input)).toMatchObject({ status: 'ok', value: { words, characters, lines } });
});

it.each([
  [{}, /exactly one/],
  [{ text: 'a', path: 'notes.txt' }, /exactly one/],
  [{ path: 'missing.txt' }, /missing\.txt/],
  [{ path: '../outside.txt' }, /workspace/],
])('tells the model what is wrong with %j', async (input, message) => {
  expect(await count(input)).toMatchObject({ status: 'error', content: expect.stringMatching(message) });
});

it('needs a sandbox only for a file', async () => {
  const unbound = (input: object) => runtime.call({ name: 'text_stats', arguments: input });
  expect(await unbound({ text: 'a' })).toMatchObject({ status: 'ok' });
  expect(await unbound({ path: 'notes.txt' })).toMatchObject({ status: 'error' });
  expect(errors).toMatchObject([{ code: 'no_sandbox' }]);
});
