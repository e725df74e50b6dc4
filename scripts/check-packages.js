// Checks each packed package with publint and Are the Types Wrong. A warning fails too.
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism, tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { publint } from 'publint';
import { formatMessage } from 'publint/utils';
import { pack } from './pack.js';
import { readJson } from './workspaces.js';

const attwManifest = createRequire(import.meta.url).resolve('@arethetypeswrong/cli/package.json');
const attw = join(dirname(attwManifest), readJson(attwManifest).bin.attw);

async function manifestProblems(tarball) {
  const { messages, pkg } = await publint({
    pack: { tarball: new Uint8Array(readFileSync(tarball)).buffer },
    level: 'warning',
  });
  return messages.map((message) => `publint: ${formatMessage(message, pkg)}`);
}

async function typeProblems(tarball) {
  try {
    const { stdout } = await promisify(execFile)(process.execPath, [
      attw,
      tarball,
      '--no-definitely-typed',
      '--format',
      'ascii',
    ]);
    // attw exits with 0 when there are no types to be wrong.
    return stdout.includes('does not contain types') ? [`attw: ${stdout}`] : [];
  } catch (error) {
    return [`attw: ${error.stdout || error.message}`];
  }
}

async function checkEach(queue) {
  for (const tarball of queue) {
    const problems = [...(await manifestProblems(tarball)), ...(await typeProblems(tarball))];
    console.log([`${basename(tarball)} ${problems.length > 0 ? 'failed' : 'passed'}`, ...problems].join('\n'));
    if (problems.length > 0) process.exitCode = 1;
  }
}

const folder = mkdtempSync(join(tmpdir(), 'countersign-packages-'));
try {
  // The workers share one iterator, so each tarball is checked once.
  const queue = pack(folder).values();
  await Promise.all(Array.from({ length: availableParallelism() }, () => checkEach(queue)));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
