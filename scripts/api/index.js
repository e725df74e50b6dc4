// Writes the report of the public API to api/. With --check, compares instead and fails with a diff.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { root } from '../workspaces.js';
import { entryPoints } from './entry-points.js';
import { reports } from './report.js';

const SUFFIX = '.api.txt';

function write(folder, texts) {
  mkdirSync(folder, { recursive: true });
  for (const name of readdirSync(folder)) if (name.endsWith(SUFFIX)) rmSync(join(folder, name));
  for (const [specifier, text] of texts) {
    writeFileSync(join(folder, specifier.split('/').slice(1).join('.') + SUFFIX), text);
  }
}

function check(texts) {
  const current = mkdtempSync(join(tmpdir(), 'countersign-api-'));
  try {
    write(current, texts);
    const args = ['--no-pager', 'diff', '--no-index', '--no-ext-diff', '--ignore-cr-at-eol', '--', 'api', current];
    const { status, error } = spawnSync('git', args, { cwd: root, stdio: 'inherit' });
    if (error) throw new Error(`Cannot run git, which compares the reports: ${error.message}`);
    if (status !== 0) {
      throw new Error('The public API differs from its report. If you mean that, run `npm run api` and commit api/.');
    }
  } finally {
    rmSync(current, { recursive: true, force: true });
  }
}

try {
  const { values } = parseArgs({ options: { check: { type: 'boolean' } } });
  const texts = reports(entryPoints());
  if (values.check) check(texts);
  else write(join(root, 'api'), texts);
  console.log(`api/ ${values.check ? 'matches' : 'now reports'} ${texts.size} entry points.`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
