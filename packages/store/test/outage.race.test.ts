import { afterEach, expect, it } from '@jest/globals';
import type { Store } from '@countersign/loop';
import { scriptedModel } from '@countersign/loop/testing';
import { postgresStore } from '@countersign/store';
import pg from 'pg';
import { clerk, desk, gate, manager, refundOf, sleep, through, until } from '../../loop/test/desk.js';
import { event, index } from '../src/conformance/samples.js';
import { describePostgres } from './support/postgres.js';
import { closingAfterEach, newSchema, temporaryPostgres } from './support/stores.js';
import { requestAndApprove, Site } from './worker/site.js';

// A server that the tests did not start is not theirs to stop.
const itStops = process.env.COUNTERSIGN_TEST_POSTGRES_URL ? it.skip : it;

describePostgres('when PostgreSQL stops', () => {
  const server = temporaryPostgres();
  const closing = closingAfterEach();
  const open = (schema = newSchema()) => closing(postgresStore(server().url, { schema }));
  let isDown = false;
  const stop = async () => ((isDown = true), server().pause!());
  const start = async () => void (isDown && ((isDown = false), await server().resume!()));
  afterEach(start);

  /** Stops the server, once, just before the append that holds an event of this type. */
  function stoppingAt(store: Store, type: string): Store {
    let hasStopped = false;
    const append: Store['append'] = async (id, version, events, given) => {
      if (!hasStopped && events.some((one) => one.type === type)) {
        hasStopped = true;
        await stop();
      }
      return store.append(id, version, events, given);
    };
    return through(store, { append });
  }

  itStops('before the first use, the store migrates once it is back', async () => {
    const store = open();
    await stop();
    await expect(store.read('s', 0)).rejects.toThrow(/ECONNREFUSED/);
    await start();
    expect(await store.append('s', 0, [event('a')], index())).toBe(true);
  });

  itStops('in the middle of a transaction, the append rejects and leaves nothing', async () => {
    const schema = newSchema();
    const store = open(schema);
    await store.append('s', 0, [event('a')], index());
    const blocker = new pg.Client(server().url).on('error', () => {});
    await blocker.connect();
    await blocker.query(`begin; lock table ${schema}.events`);
    const outcome = store.append('s', 1, [event('b')], index({ dueAt: 1 })).catch(() => 'rejected');
    await until(async () => (await blocker.query('select 1 from pg_locks where not granted')).rows.length > 0);
    await stop();
    expect(await outcome).toBe('rejected');
    await start();
    expect([await store.read('s', 0), await store.listDue(9, 9)]).toEqual([[event('a')], []]);
  });

  itStops.each([
    ['call.started', []],
    ['call.finished', [250]],
  ])('before %s is stored, the caller gets an error, and the run resumes and pays once', async (type, paid) => {
    const { deploy, ledger } = desk(stoppingAt(open(), type));
    const runtime = closing(deploy({}, { model: scriptedModel([{ toolCalls: [refundOf(250)] }, { text: 'Paid.' }]) }));
    const { sessionId, approvals } = await runtime.run({ input: 'Refund it.', principal: clerk });
    await runtime.approvals.approve(approvals[0].id, { by: manager });

    await expect(runtime.resume(sessionId)).rejects.toThrow();
    await expect(runtime.call({ ...refundOf(5), principal: clerk })).rejects.toThrow();
    await expect(runtime.approvals.list({ for: manager })).rejects.toThrow();
    expect(ledger).toEqual(paid);

    await start();
    await until(async () => (await runtime.resume(sessionId)).status !== 'running');
    expect(await runtime.resume(sessionId)).toMatchObject({ status: 'done', text: 'Paid.', calls: [{ status: 'ok' }] });
    expect(ledger).toEqual([250]);
  });

  it('in the middle of a call, one worker outlives it and another can stop', async () => {
    const url = await server().createDatabase();
    const site = closing(new Site(() => postgresStore(url)));
    const pool = new pg.Pool({ connectionString: url }).on('error', () => {});
    closing({ close: () => pool.end() });
    const cutConnections = (): Promise<unknown> =>
      pool.query(`select pg_terminate_backend(pid) from pg_stat_activity
        where datname = current_database() and pid <> pg_backend_pid()`);
    const hasJobs = async () => (await pool.query('select from countersign_jobs.jobs')).rows.length > 0;

    const [entered, release] = [gate(), gate()];
    const beforePaying = (): Promise<void> => (entered.open(), release.opened);
    const { runtime } = await site.work({ beforePaying, limits: { timeoutMs: 5000 } });
    await requestAndApprove(runtime, 1);
    await entered.opened;
    const other = await site.work();
    await (server().pause ? stop() : cutConnections());
    release.open();
    await until(() => site.errors.length > 0);
    await sleep(300);
    await other.worker.stop();

    await start();
    await requestAndApprove(site.deploy(), 2);
    await until(async () => site.ledger.length > 1 && !(await hasJobs()));
    expect(site.ledger).toEqual([1, 2]);
  }, 60_000);
});
