// COUNTERSIGN_TEST_RUNS and COUNTERSIGN_TEST_SEED make a longer search, or another one.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, jest } from '@jest/globals';
import fc from 'fast-check';
import { memoryStore, type Store } from '@countersign/loop';
import { sqliteStore } from '@countersign/store';
import { play, scripts, settle, type Script } from './interleavings/actions.js';
import {
  callsOf,
  expectAtRest,
  expectDecisionsKept,
  expectEffectsOnceAndApproved,
  expectPairedRequests,
  expectTruthfulLog,
} from './interleavings/invariants.js';
import { EXPIRY_MS, World, withAppend } from './interleavings/world.js';

const runs = Number(process.env.COUNTERSIGN_TEST_RUNS ?? 200);
const seed = Number(process.env.COUNTERSIGN_TEST_SEED ?? 1);
const TEST_LIMIT_MS = Math.max(120_000, runs * 200);

beforeEach(
  () => void jest.useFakeTimers({ doNotFake: ['setImmediate', 'nextTick', 'queueMicrotask', 'hrtime', 'performance'] }),
);
afterEach(() => void jest.useRealTimers());

async function playOut(store: Store, script: Script): Promise<World> {
  jest.clearAllTimers();
  jest.setSystemTime(Date.UTC(2030, 0, 1));
  const world = new World(store);
  await play(world, script);
  await world.scheduler.drain();
  return world;
}

/** Gives the statuses that calls and requests had before operators stepped in. */
async function check(store: Store, script: Script): Promise<string[]> {
  const world = await playOut(store, script);
  await world.work();
  await expectAtRest(world, ['done', 'unknown', 'waiting']);
  const calls = await callsOf(world);
  const { items: requests } = await world.observer.approvals.list();

  for (const { callId, status } of calls) if (status === 'unknown') settle(world, 2, callId);
  await world.work();
  const { items: approved } = await world.observer.approvals.list({ status: 'approved', limit: 1000 });
  expect(approved.filter(({ callStatus }) => callStatus === 'waiting')).toEqual([]);
  await world.pass(EXPIRY_MS, true);
  await world.work();
  await expectAtRest(world, ['done']);
  expect(await store.listDue(Number.MAX_SAFE_INTEGER, 10)).toEqual([]);

  expect(world.unexpected).toEqual([]);
  expectEffectsOnceAndApproved(world);
  expectPairedRequests(world);
  await expectDecisionsKept(world);
  await expectTruthfulLog(world, await callsOf(world));
  return [...calls, ...requests].map(({ status }) => status);
}

describe('any interleaving of calls, decisions, resumes, crashes and deploys', () => {
  it(
    'runs each effect at most once and as approved, keeps each decision and ends each session, in memory',
    async () => {
      const seen = new Set<string>();
      const property = fc.asyncProperty(scripts, async (script) => {
        for (const status of await check(memoryStore(), script)) seen.add(status);
      });
      await fc.assert(property, { seed, numRuns: runs });
      // Scripts that never got this far would prove nothing.
      expect([...seen].sort().join(' ')).toBe(
        'approved denied error expired ok pending rejected unknown waiting withdrawn',
      );
    },
    TEST_LIMIT_MS,
  );

  it(
    'does the same on SQLite',
    async () => {
      const property = fc.asyncProperty(scripts, async (script) => {
        const folder = mkdtempSync(join(tmpdir(), 'countersign-interleavings-'));
        const store = sqliteStore(join(folder, 'log.db'));
        try {
          await check(store, script);
        } finally {
          await store.close?.();
          rmSync(folder, { recursive: true });
        }
      });
      await fc.assert(property, { seed: seed + 1, numRuns: Math.ceil(runs / 20) });
    },
    TEST_LIMIT_MS,
  );

  it(
    'is caught repeating an effect when the store does not check versions',
    async () => {
      const property = fc.asyncProperty(scripts, async (script) => {
        const store = memoryStore();
        const careless = withAppend(store, async (id, _, events, index) =>
          store.append(id, (await store.read(id, 0)).length, events, index),
        );
        expectEffectsOnceAndApproved(await playOut(careless, script));
      });
      const { errorInstance } = await fc.check(property, { seed: 1, numRuns: 200, endOnFailure: true });
      expect(String(errorInstance)).toContain('An effect was repeated');
    },
    TEST_LIMIT_MS,
  );
});
