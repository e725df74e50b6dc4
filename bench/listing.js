// How much longer an approver's pending list takes among 100,000 sessions than among 10,000.
// Usage, after `npm run build`: node bench/listing.js [postgres-url]
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defineTool } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { postgresStore, sqliteStore } from '@countersign/store';
import Libsql from 'libsql';
import pg from 'pg';
import { median } from './figures.js';

const SIZES = [10_000, 100_000];
const ORIGINALS = 200;
const PAGE = 50;
const ROUNDS = 200;
const WARM_UP = 20;
const MAX_RATIO = 2;

const manager = { id: 'manager', roles: ['manager'], tenant: 'north' };
const refund = defineTool({
  name: 'refund',
  inputSchema: { amount: Number },
  approval: { approvers: ['manager'] },
  handler: ({ amount }) => ({ paid: amount }),
});
const ask = (runtime, tenant) =>
  runtime.call({ name: 'refund', arguments: { amount: 250 }, principal: { id: 'clerk', tenant } });

async function openSqlite() {
  const folder = mkdtempSync(join(tmpdir(), 'countersign-bench-'));
  const path = join(folder, 'log.db');
  return {
    store: sqliteStore(path),
    async execute(statements) {
      const file = new Libsql(path);
      file.exec(`begin; ${statements}; commit`);
      file.close();
    },
    remove: async () => rmSync(folder, { recursive: true }),
  };
}

async function openPostgres(url, size) {
  const schema = `countersign_bench_${process.pid}_${size}`;
  const client = new pg.Client(url);
  await client.connect();
  return {
    store: postgresStore(url, { schema }),
    // Analysed as autovacuum would have done while the rows came in.
    execute: (statements) =>
      client.query(`set search_path = ${schema}; ${statements}; analyze sessions, events, calls, audiences`),
    remove: () => client.query(`drop schema if exists ${schema} cascade`).finally(() => client.end()),
  };
}

/** Copies every session under new ids, because running 100,000 would take minutes. */
function copies(count) {
  const numbers = `with recursive copies(n) as (select 1 union all select n + 1 from copies where n < ${count})`;
  const renamed = (column) => `replace(${column}, 'ses_', 'ses_' || n || '_')`;
  return Object.entries({
    sessions: `${renamed('id')}, version, due_at, finished_at`,
    events: `${renamed('session_id')}, seq, ${renamed('body')}`,
    calls: `${renamed('call_id')}, ${renamed('session_id')}, created_at - n * 60000, tenant, tool, status, approval`,
    audiences: `${renamed('call_id')}, audience, approval, created_at - n * 60000`,
  })
    .map(([table, columns]) => `${numbers} insert into ${table} select ${columns} from ${table}, copies`)
    .join(';');
}

/**
 * The hard case for an index: nine in ten sessions wait for other tenants' managers, the rest are this manager's
 * finished ones, and the requests that wait for this manager come after them all.
 */
async function fill({ runtime, execute }, size) {
  for (let at = 0; at < ORIGINALS; at++) {
    const isOwn = at % 10 === 0;
    const { approvalId, sessionId } = await ask(runtime, isOwn ? manager.tenant : `tenant${at}`);
    if (!isOwn) continue;
    await runtime.approvals.approve(approvalId, { by: manager });
    await runtime.resume(sessionId);
  }
  await execute(copies(size / ORIGINALS - 1));
  for (let at = 0; at < PAGE; at++) await ask(runtime, manager.tenant);
}

/** Times the list, and the store's index query within it, which is the only part that could grow. */
async function timeList({ runtime, store }) {
  const { listCalls } = store;
  let index = 0;
  store.listCalls = async (query) => {
    const start = performance.now();
    const found = await listCalls.call(store, query);
    index += performance.now() - start;
    return found;
  };
  const start = performance.now();
  const { items } = await runtime.approvals.list({ for: manager, status: 'pending', limit: PAGE });
  const list = performance.now() - start;
  store.listCalls = listCalls;
  assert.equal(items.length, PAGE);
  return { list, index };
}

async function measure(name, open) {
  const sites = [];
  try {
    for (const size of SIZES) {
      const database = await open(size);
      sites.push({ ...database, runtime: createRuntime({ tools: [refund], store: database.store }), times: [] });
      await fill(sites.at(-1), size);
    }
    // In turns, so that a change in the machine's load falls on both sizes.
    for (let round = 0; round < WARM_UP + ROUNDS; round++) {
      for (const site of sites) site.times.push(await timeList(site));
    }
    for (const [part, label] of Object.entries({ list: 'pending list', index: 'its index query' })) {
      const [small, large] = sites.map(({ times }) => median(times.slice(WARM_UP).map((time) => time[part])));
      console.log(`${name}, ${label}: ${(large / small).toFixed(2)}x (${small.toFixed(2)} ms, ${large.toFixed(2)} ms)`);
      if (large / small > MAX_RATIO) process.exitCode = 1;
    }
  } finally {
    for (const { runtime, remove } of sites) await runtime.close().finally(remove);
  }
}

const url = process.argv[2] ?? process.env.COUNTERSIGN_TEST_POSTGRES_URL;
console.log(`A page of ${PAGE} among ${SIZES.join(' and ')} sessions; medians of ${ROUNDS} rounds.`);
await measure('SQLite', openSqlite);
if (url) await measure('PostgreSQL', (size) => openPostgres(url, size));
else console.log('PostgreSQL: not measured. Give the URL of a database in which this may create and drop schemas.');
