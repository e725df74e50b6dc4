// The CPU time of one step of the loop, beside each peer's. A step is a reply from a mock model and the call in it.
// Usage, after `npm run build`: node bench/loop.js [ai-sdk | openai-agents | langchain]
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { median, reportTarget, rounded } from './figures.js';
import { createTask } from './loop/task.js';

const PEERS = ['ai-sdk', 'openai-agents', 'langchain'];
const SHAPES = [
  { steps: 10, tools: 1 },
  { steps: 100, tools: 1 },
  { steps: 1000, tools: 1 },
  { steps: 100, tools: 100 },
];
const ROUNDS = 21;
const WARM_UP_MS = 2000;
const SAMPLE_MS = 50;
// One long run of a slow peer takes many seconds, so a case sits out the remaining rounds once it has used this much.
const CASE_BUDGET_MS = 5000;
const LEAST_SPEED_UP = 3;
const MAX_GROWTH = 1.5;

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function createCase({ prepare }, shape) {
  const task = createTask(shape);
  return { task, run: prepare(task), samples: [], spentMs: 0 };
}

/** Repeats whole runs for at least `leastMs`. */
async function sample({ task, run }, leastMs) {
  const start = cpuMs();
  let steps = 0;
  do {
    task.check(await run());
    steps += task.steps;
  } while (cpuMs() - start < leastMs);
  const ms = cpuMs() - start;
  return { ms, stepMicros: (1000 * ms) / steps };
}

async function compare(peer) {
  const libraries = [await import('./loop/countersign.js'), await import(`./loop/${peer}.js`)];
  for (const library of libraries) await sample(createCase(library, SHAPES[0]), WARM_UP_MS);
  const pairs = SHAPES.map((shape) => libraries.map((library) => createCase(library, shape)));
  for (let round = 0; round < ROUNDS; round++) {
    for (const measured of pairs.flat().filter(({ spentMs }) => spentMs < CASE_BUDGET_MS)) {
      const { ms, stepMicros } = await sample(measured, SAMPLE_MS);
      measured.samples.push(stepMicros);
      measured.spentMs += ms;
    }
  }
  return pairs.map(([ours, theirs], at) => ({
    ...SHAPES[at],
    ours: median(ours.samples),
    theirs: median(theirs.samples),
    samples: theirs.samples.length,
  }));
}

function report(peer, rows) {
  console.log(`Beside ${peer}: median CPU time of a step.`);
  console.table(
    rows.map(({ steps, tools, ours, theirs, samples }) => ({
      steps,
      tools,
      'ours, µs': rounded(ours),
      'peer, µs': rounded(theirs),
      'peer / ours': rounded(theirs / ours),
      "peer's samples": samples,
    })),
  );
  const [short, usual, long, wide] = rows;
  const speedUp = usual.theirs / usual.ours;
  reportTarget(`${rounded(speedUp)}x faster at 100 steps (at least ${LEAST_SPEED_UP}x)`, speedUp >= LEAST_SPEED_UP);
  for (const [range, from, to] of [
    ['10 to 1,000 steps', short, long],
    ['1 to 100 tools', usual, wide],
  ]) {
    const [ours, theirs] = ['ours', 'theirs'].map((side) => rounded(to[side] / from[side], 2));
    reportTarget(`${ours}x from ${range} (at most ${MAX_GROWTH}x; the peer ${theirs}x)`, ours <= MAX_GROWTH);
  }
}

const [peer] = process.argv.slice(2);
if (peer) {
  assert(PEERS.includes(peer), `There is no peer named ${peer}. Choose from: ${PEERS.join(', ')}.`);
  report(peer, await compare(peer));
} else {
  // A process for each pair: on Node 20, one library's AsyncLocalStorage slows the promises of every other.
  for (const name of PEERS) {
    const { status } = spawnSync(process.execPath, [fileURLToPath(import.meta.url), name], { stdio: 'inherit' });
    if (status !== 0) process.exitCode = 1;
  }
}
