import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, jest } from '@jest/globals';
import { postgresStore } from '@countersign/store';
import { Logger, run, runMigrations } from 'graphile-worker';
import pg from 'pg';
import { describePostgres, startPostgres, type TestPostgres } from './support/postgres.js';
import { QUIET_EXIT, runAndClose } from './worker/exits.js';
import { keepsItsPromises } from './worker/promises.js';
import { manager, request, requestAndApprove, Site, until } from './worker/site.js';
import { realTime } from './worker/time.js';

jest.setTimeout(60_000);

describePostgres('a worker on PostgreSQL', () => {
  let server: TestPostgres;
  beforeAll(async () => void (server = await startPostgres()));
  afterAll(() => server.stop());

  keepsItsPromises(async () => {
    const url = await server.createDatabase();
    return () => postgresStore(url);
  }, realTime);

  describe('and its queue', () => {
    let url: string;
    let site: Site;
    let pool: pg.Pool;

    beforeEach(async () => {
      url = await server.createDatabase();
      site = new Site(() => postgresStore(url));
      pool = new pg.Pool({ connectionString: url }).on('error', () => {});
      pool.on('connect', (client) => client.on('error', () => {}));
    });
    afterEach(async () => {
      await site.close();
      await pool.end();
    });

    const jobs = async (): Promise<unknown[]> => (await pool.query('select key from countersign_jobs.jobs')).rows;
    const installQueue = async (): Promise<void> => (await site.work()).worker.stop();
    const lockAsDeadWorker = (): Promise<unknown> =>
      pool.query(`update countersign_jobs._private_jobs set locked_at = now(), locked_by = 'dead', attempts = 1`);

    it('commits the job with the decision, and neither if the commit fails', async () => {
      await installQueue();
      const web = site.deploy();
      const { sessionId, approvalId } = await request(web);
      // Deferred, so it fails only once the job has been added.
      await pool.query(`
        create function refuse() returns trigger language plpgsql as $$ begin raise 'Refused at commit.'; end $$;
        create constraint trigger refuse after insert on countersign.events
          initially deferred for each row execute function refuse()`);
      await expect(web.approvals.approve(approvalId, { by: manager })).rejects.toThrow('Refused at commit.');
      expect([await jobs(), (await web.approvals.get(approvalId)).status]).toEqual([[], 'pending']);
      await pool.query('drop trigger refuse on countersign.events');
      await web.approvals.approve(approvalId, { by: manager });
      expect(await jobs()).toEqual([{ key: sessionId }]);
    });

    it('recovers a job that a dead worker locked before its first append', async () => {
      await installQueue();
      await requestAndApprove(site.deploy());
      await lockAsDeadWorker();
      await site.work({ limits: { timeoutMs: 1000 } });
      await until(async () => site.ledger.length > 0 && (await jobs()).length === 0);
      expect([site.ledger, site.errors]).toEqual([[250], []]);
    });

    it('drops the job that a dead worker left behind a newer one', async () => {
      await installQueue();
      const web = site.deploy({ expiresIn: 3_600_000 });
      const { approvalId } = await request(web);
      await lockAsDeadWorker();
      await web.approvals.approve(approvalId, { by: manager });
      expect(await jobs()).toHaveLength(2);
      await site.work();
      await until(async () => (await jobs()).length === 0);
      expect(site.ledger).toEqual([250]);
    });

    it('never gives a session up, however often its job has failed', async () => {
      await installQueue();
      await requestAndApprove(site.deploy());
      await pool.query('update countersign_jobs._private_jobs set attempts = max_attempts');
      await site.work();
      await until(async () => (await jobs()).length === 0 && site.ledger.length > 0);
      expect(site.ledger).toEqual([250]);
    });

    it('goes on after more appends than the queue has task ids', async () => {
      const { runtime } = await site.work();
      await pool.query(`alter table countersign_jobs._private_tasks alter column id restart with ${2 ** 31 - 1}`);
      await requestAndApprove(runtime);
      await until(() => site.ledger.length > 0);
      expect(site.errors).toEqual([]);
    });

    it("neither stops an application's own graphile-worker nor is stopped by its migrations", async () => {
      const logger = new Logger(() => () => {});
      let mails = 0;
      const taskList = { mail: () => void mails++ };
      const own = await run({ pgPool: pool, logger, taskList, noHandleSignals: true, parsedCronItems: [] });
      const { runtime } = await site.work();
      await own.addJob('mail');
      await until(() => mails > 0);
      await own.stop();
      await runMigrations({ pgPool: pool, logger, schema: 'another_queue' });
      await requestAndApprove(runtime);
      await until(() => site.ledger.length > 0);
      expect([mails, site.errors, process.exitCode]).toEqual([1, [], undefined]);
    });

    it('refuses a pool that has no connection to spare', async () => {
      const single = new pg.Pool({ connectionString: url, max: 1 });
      await expect(site.work({ store: postgresStore(single) })).rejects.toThrow('max to 2 or more');
      await single.end();
    });

    it('prints nothing, takes no signal, and lets the process end when the runtime closes', async () => {
      expect(await runAndClose('postgresStore', url)).toEqual(QUIET_EXIT);
    });
  });
});
