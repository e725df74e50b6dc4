import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createRuntime } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';
import { localSandbox } from '@countersign/sandbox';
import { TextStats } from './text-stats.js';

const text = process.argv.slice(2).join(' ') || 'The loop keeps state explicit.\nThe Loop keeps a log.\n';
const root = await mkdtemp(join(tmpdir(), 'word-count-'));

const runtime = createRuntime({
  tools: [TextStats],
  sandboxes: { local: localSandbox({ root }) },
  model: scriptedModel([
    { toolCalls: [{ name: 'write_file', arguments: { path: 'notes.txt', content: text } }] },
    { toolCalls: [{ name: 'text_stats', arguments: { path: 'notes.txt', unique: true, lowercase: true } }] },
    { text: 'Counted.' },
  ]),
});

try {
  const { session } = await runtime.run({ input: `Save this and count its distinct words: ${text}`, sandbox: 'local' });
  for (const { kind, payload } of session.rows) {
    console.log(kind.padEnd(12), kind === 'tool_result' ? payload.content : JSON.stringify(payload));
  }
} finally {
  await runtime.close();
  await rm(root, { recursive: true });
}
