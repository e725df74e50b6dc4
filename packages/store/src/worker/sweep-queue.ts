import type { Pool } from 'pg';
import { quote } from './install-queue.js';
import { queueSchemaOf, SCHEDULE_FUNCTION } from './schedule-job.js';

const BATCH = 500;

interface Times {
  /** A job that was locked before this is freed. If its worker is alive after all, the log keeps the two apart. */
  readonly lockedBefore: number;
  readonly dueBy: number;
}

/**
 * Makes the queue agree with the sessions, which are the truth. It drops jobs that will never run, and adds one for
 * each due session that has none: it is older than the queue, or its worker died before its first append. Says whether
 * there may be more to add.
 */
export async function sweepQueue(pool: Pool, schema: string, { lockedBefore, dueBy }: Times): Promise<boolean> {
  const queue = quote(queueSchemaOf(schema));
  // add_job takes the key from a locked job and leaves it there. graphile-worker has no call that removes it.
  await pool.query(
    `delete from ${queue}._private_jobs where id in (
       select id from ${queue}._private_jobs
       where key is null or locked_at < $1 or (locked_at is null and attempts >= max_attempts and run_at <= $2)
       for update skip locked)`,
    [new Date(lockedBefore), new Date()],
  );
  // The row lock keeps an old due time from replacing the job of an append that commits meanwhile.
  const { rows } = await pool.query(
    `select ${queue}.${SCHEDULE_FUNCTION}(id, due_at) from (
       select id, due_at from ${quote(schema)}.sessions as sessions
       where due_at <= $1 and not exists (select from ${queue}._private_jobs where key = sessions.id)
       order by due_at limit ${BATCH} for no key update skip locked) as missing`,
    [dueBy],
  );
  return rows.length === BATCH;
}

/** Puts back the job of a session that is still due. `queue` is the queue's own schema. */
export async function rescheduleJob(pool: Pool, queue: string, sessionId: string, at: number): Promise<void> {
  await pool.query(`select ${quote(queue)}.${SCHEDULE_FUNCTION}($1, $2)`, [sessionId, at]);
}
