import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import Database from 'libsql';

const MAIN = fileURLToPath(new URL('../dist/esm/main.js', import.meta.url));

let folder: string;
beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), 'countersign-analyst-'))));
afterEach(() => rmSync(folder, { recursive: true }));

/** One whole process of the built program. */
function start(...args: string[]) {
  const env = { PATH: process.env.PATH, COUNTERSIGN_DATA: folder };
  const { status, stdout, stderr } = spawnSync(process.execPath, [MAIN, ...args], {
    env,
    encoding: 'utf8',
    timeout: 60_000,
  });
  expect(stderr).toBe('');
  const lines = (label: string) =>
    stdout.split('\n').flatMap((line) => (line.startsWith(`${label} `) ? line.slice(10) : []));
  return { status, lines };
}

function query(sql: string): unknown[][] {
  const database = new Database(join(folder, 'shop.db'));
  try {
    return database.prepare(sql).raw().all() as unknown[][];
  } finally {
    database.close();
  }
}

const reminded = () => query('SELECT number, reminders FROM ar_documents WHERE reminders > 0 ORDER BY 1');

it('pauses in the child, and writes once when a later process approves', () => {
  const first = start();
  expect(first.lines('using')[0]).toContain('Stand-in');
  expect(first.lines('call').map((line) => line.split(' ')[0])).toEqual([
    ...['update_plan', 'find_tables', 'describe_table', 'sql_query'],
    ...['update_plan', 'delegate', 'sql_execute'],
  ]);
  expect(first.lines('status')[0]).toMatch(/^waiting/);

  // The model sent a handle, and the approver is shown the invoices.
  const overdue = query('SELECT number FROM ar_documents WHERE paid_on IS NULL ORDER BY 1').flat();
  expect(overdue).toHaveLength(1000);
  expect(first.lines('call').at(-1)).toMatch(/"params":\["csref_\w+#\/rows\/0\/0"\]/);
  const { params } = JSON.parse(first.lines('request')[0]!.replace('sql_execute ', ''));
  expect(JSON.parse(params[0])).toEqual(overdue);

  const undecided = start();
  expect([undecided.lines('request'), undecided.lines('call')]).toEqual([first.lines('request'), []]);
  expect(reminded()).toEqual([]);

  const approved = start('approve');
  expect([approved.status, approved.lines('status')]).toEqual([0, ['done']]);
  expect(approved.lines('model').at(-1)).toBe('The bookkeeper reports: Recorded 1000 reminders.');
  expect(approved.lines('plan').map((line) => line.split(': ')[1])).toEqual(['done', 'done', 'done']);

  expect(start('approve').status).toBe(1);
  expect(reminded()).toEqual(overdue.map((number) => [number, 1]));
}, 120_000);

it('writes nothing when it is rejected, and says so in the plan', () => {
  start();
  const rejected = start('reject');
  expect(rejected.lines('plan').at(-1)).toBe('Have the reminders recorded: failed');
  expect(reminded()).toEqual([]);
}, 120_000);
