// Mutation testing of the code that decides whether a call runs: `npm run mutation [-- part ...]`.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { Stryker } from '@stryker-mutator/core';
import { root } from '../workspaces.js';
import { PARTS } from './parts.js';

const MAX_SHOWN_CHARS = 60;

async function mutate({ mutate, tests }) {
  const tempDirName = mkdtempSync(join(tmpdir(), 'countersign-mutation-'));
  try {
    return await new Stryker({
      mutate,
      plugins: [join(root, 'scripts/mutation/plugins.js')],
      testRunner: 'resident',
      resident: { tests },
      ignorers: ['messages'],
      coverageAnalysis: 'perTest',
      // A mutant in a module's constants would need a new process, and every test.
      ignoreStatic: true,
      ignorePatterns: ['dist', '.data', '/docs', '/bench'],
      disableTypeChecks: false,
      concurrency: Math.min(availableParallelism(), 8),
      // Generous, because a timeout counts as noticed, and a busy machine must not raise the score.
      timeoutMS: 15_000,
      timeoutFactor: 3,
      reporters: process.stdout.isTTY ? ['progress'] : [],
      logLevel: 'error',
      tempDirName,
    }).runMutationTest();
  } finally {
    rmSync(tempDirName, { recursive: true, force: true });
  }
}

function brief(code) {
  const line = code.replace(/\s+/g, ' ');
  return line.length > MAX_SHOWN_CHARS ? `${line.slice(0, MAX_SHOWN_CHARS - 1)}…` : line;
}

function lineOf({ fileName, location: { start, end }, replacement, status }) {
  const lines = readFileSync(fileName, 'utf8')
    .split('\n')
    .slice(start.line - 1, end.line);
  lines.push(lines.pop().slice(0, end.column - 1));
  const original = lines.join('\n').slice(start.column - 1);
  const note = status === 'Survived' ? '' : `  (${status})`;
  return `  ${relative(root, fileName)}:${start.line}  ${brief(original)}  =>  ${brief(replacement)}${note}`;
}

const byPlace = (a, b) => a.fileName.localeCompare(b.fileName) || a.location.start.line - b.location.start.line;

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const stray = names.find((name) => !Object.hasOwn(PARTS, name));
if (stray !== undefined) {
  console.error(`There is no part "${stray}". The parts are ${Object.keys(PARTS).join(', ')}.`);
  process.exit(2);
}

process.chdir(root);
const scores = {};
for (const name of names) {
  const began = performance.now();
  const mutants = (await mutate(PARTS[name])).filter(({ status }) => status !== 'Ignored');
  if (mutants.length === 0) throw new Error(`${name} has no mutants. Correct its paths in scripts/mutation/parts.js.`);
  // One that crashed the runner counts as unnoticed: no test is known to have failed.
  const unnoticed = mutants.filter(({ status }) => status !== 'Killed' && status !== 'Timeout');
  const noticed = mutants.length - unnoticed.length;
  console.log([`${name}: ${unnoticed.length} unnoticed`, ...unnoticed.sort(byPlace).map(lineOf)].join('\n'));
  scores[name] = {
    mutants: mutants.length,
    noticed,
    'by timeout': mutants.filter(({ status }) => status === 'Timeout').length,
    'score, %': Math.round((1000 * noticed) / mutants.length) / 10,
    seconds: Math.round((performance.now() - began) / 1000),
  };
}
console.table(scores);
