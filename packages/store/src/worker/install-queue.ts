import type { Logger, runMigrations } from 'graphile-worker';
import type { Pool, PoolClient } from 'pg';
import { MIGRATION_CHANNEL } from './queue-connections.js';
import { SCHEDULE_FUNCTION } from './schedule-job.js';

export const TASK = 'resume';

/** graphile-worker's delays grow to six hours. After this many (about seven minutes) the sweep starts them again. */
const MAX_ATTEMPTS = 6;

export function quote(identifier: string): string {
  return `"${identifier.replaceAll('"', '""')}"`;
}

/** Creates or upgrades the queue's schema, one worker at a time. */
export async function installQueue(
  migrate: typeof runMigrations,
  pool: Pool,
  schema: string,
  logger: Logger,
): Promise<void> {
  const client = await pool.connect();
  client.on('error', () => {});
  try {
    await client.query('select pg_advisory_lock(hashtextextended($1, 0))', [`countersign queue ${schema}`]);
    await migrate({ pgPool: unannounced(client), schema, logger, concurrency: 1 });
    const queue = quote(schema);
    const signature = `${queue}.${SCHEDULE_FUNCTION}(text, float8)`;
    const { rows } = await client.query('select 1 where to_regprocedure($1) is not null', [signature]);
    if (rows.length > 0) return;
    // Every add_job draws a 32-bit task id that it does not use, and the store adds a job with every append.
    await client.query(`alter table ${queue}._private_tasks alter column id set cycle`);
    await client.query(`
      create function ${signature} returns void language plpgsql set search_path = ${queue} as $$
      begin
        if $2 is null then
          perform remove_job($1);
        else
          perform add_job('${TASK}', json_build_object('sessionId', $1),
            run_at => to_timestamp($2 / 1000), max_attempts => ${MAX_ATTEMPTS}, job_key => $1);
        end if;
      end $$`);
  } finally {
    // Closing the connection frees the lock, whatever state the connection is in.
    client.release(true);
  }
}

/** A pool of the one connection that holds the lock. It keeps our migrations from stopping an application's workers. */
function unannounced(client: PoolClient): Pool {
  const query = async (text: string, values?: unknown[]): Promise<unknown> =>
    values?.[0] === MIGRATION_CHANNEL ? { rows: [] } : client.query(text, values);
  const connection = { query, release: (): void => {} };
  // Unless it sees error handlers, graphile-worker warns on the console.
  return { connect: async () => connection, listeners: () => [query] } as unknown as Pool;
}
