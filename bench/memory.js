// Whether the heap grows with the calls made, or with the calls that wait.
// Usage, after `npm run build`: node --expose-gc bench/memory.js [waiting | finished]
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { defineTool } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { sqliteStore } from '@countersign/store';
import { reportTarget, rounded } from './figures.js';

const CALLS = 1_000_000;
const WAITING = 10_000;
const READINGS = 10;
// Over the calls between the first reading and the last, this is about a byte a call.
const MAX_DRIFT_MB = 1;
const MAX_WAITING_MB = 5;

assert(globalThis.gc, 'Run this with node --expose-gc, or with npm run bench -- memory.');

async function readMemory() {
  // Twice, with a turn between, so that what finalizers release is gone too.
  globalThis.gc();
  await nextTurn();
  globalThis.gc();
  const { heapUsed, rss } = process.memoryUsage();
  return { heapMb: rounded(heapUsed / 1e6, 2), residentMb: rounded(rss / 1e6, 0) };
}

function openDesk({ store, approval }) {
  let paid = 0;
  const refund = defineTool({ name: 'refund', inputSchema: { order: Number }, approval, handler: () => ++paid });
  const runtime = createRuntime({ tools: [refund], store });
  // A new user each time, so that anything kept by principal would show.
  const ask = (order) =>
    runtime.call({ name: 'refund', arguments: `{"order":${order}}`, principal: { id: `u${order}` } });
  return { runtime, ask, paid: () => paid };
}

async function readWhileCalling(desk, count, status) {
  const readings = [];
  for (let calls = 1; calls <= count; calls++) {
    assert.equal((await desk.ask(calls)).status, status);
    if (calls % (count / READINGS) === 0) readings.push({ calls, ...(await readMemory()) });
  }
  console.table(readings);
  return readings.map(({ heapMb }) => heapMb);
}

async function measureFinished() {
  console.log('Finished calls, with the default memory store, which is full before the first reading.');
  const desk = openDesk({});
  const heaps = await readWhileCalling(desk, CALLS, 'ok');
  assert.equal(desk.paid(), CALLS);
  await desk.runtime.close();
  const drift = rounded(Math.max(...heaps) - heaps[0], 2);
  reportTarget(`the heap grows by ${drift} MB after that (under ${MAX_DRIFT_MB} MB)`, drift < MAX_DRIFT_MB);
}

async function measureWaiting() {
  console.log('Calls that wait for approval in SQLite.');
  const folder = mkdtempSync(join(tmpdir(), 'countersign-bench-'));
  const desk = openDesk({ store: sqliteStore(join(folder, 'log.db')), approval: { approvers: ['manager'] } });
  try {
    // The first call loads the driver and creates the tables.
    const first = await desk.ask(0);
    const before = await readMemory();
    const growth = rounded((await readWhileCalling(desk, WAITING, 'waiting')).at(-1) - before.heapMb, 2);
    assert.equal(desk.paid(), 0);
    await desk.runtime.approvals.approve(first.approvalId, { by: { id: 'manager', roles: ['manager'] } });
    await desk.runtime.resume(first.sessionId);
    assert.equal(desk.paid(), 1);
    reportTarget(`${WAITING} calls add ${growth} MB of heap (under ${MAX_WAITING_MB} MB)`, growth < MAX_WAITING_MB);
  } finally {
    await desk.runtime.close();
    rmSync(folder, { recursive: true });
  }
}

// The smaller heap first: a larger one that is freed late would hide its growth.
const PARTS = { waiting: measureWaiting, finished: measureFinished };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
  assert(Object.hasOwn(PARTS, name), `There is no part named ${name}. Choose waiting or finished.`);
  await PARTS[name]();
}
