import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from './database.js';

const SESSIONS_PER_BATCH = 200;
// Long enough for a process that is polling for SQLite's one write lock to get it.
const PAUSE_MS = 10;

export async function prune(database: Database, before: number): Promise<number> {
  let total = 0;
  for (;;) {
    const removed = await pruneBatch(database, before);
    total += removed;
    if (removed < SESSIONS_PER_BATCH) return total;
    await sleep(PAUSE_MS);
  }
}

function pruneBatch(database: Database, before: number): Promise<number> {
  return database.db.transaction().execute(async (trx) => {
    const old = trx
      .selectFrom('sessions')
      .select('id')
      .where('finished_at', '<', before)
      .orderBy('finished_at')
      .limit(SESSIONS_PER_BATCH);
    const ids = (await database.lockIdle(old).execute()).map(({ id }) => id);
    if (ids.length === 0) return 0;
    const calls = trx.selectFrom('calls').select('call_id').where('session_id', 'in', ids);
    await database.writeAll(trx, [
      trx.deleteFrom('audiences').where('call_id', 'in', calls),
      trx.deleteFrom('calls').where('session_id', 'in', ids),
      trx.deleteFrom('events').where('session_id', 'in', ids),
      trx.deleteFrom('sessions').where('id', 'in', ids),
    ]);
    return ids.length;
  });
}
