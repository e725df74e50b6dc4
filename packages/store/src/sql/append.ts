import type { CallEntry, SessionIndex, StoredEvent } from '@countersign/loop';
import type { Transaction } from 'kysely';
import type { Database, Write } from './database.js';
import { chunksOf, keyOf, type Tables } from './tables.js';

// Both databases limit the parameters of a statement.
const ROWS_PER_INSERT = 500;

export function append(
  database: Database,
  sessionId: string,
  expected: number,
  events: readonly StoredEvent[],
  index: SessionIndex,
): Promise<boolean> {
  const rows = events.map((event, at) => ({
    session_id: sessionId,
    seq: expected + at + 1,
    body: JSON.stringify(event),
  }));
  return database.db.transaction().execute(async (trx) => {
    if (!(await advance(trx, sessionId, expected, events.length, index))) return false;
    await database.writeAll(trx, [
      ...chunksOf(rows, ROWS_PER_INSERT).map((chunk) => trx.insertInto('events').values(chunk)),
      ...indexWrites(trx, index.calls),
    ]);
    await database.afterAppend?.(trx, sessionId, index.dueAt);
    return true;
  });
}

/** The compare-and-set. It also locks the session's row, which holds off other appends and pruning until the commit. */
async function advance(
  trx: Transaction<Tables>,
  id: string,
  expected: number,
  added: number,
  index: SessionIndex,
): Promise<boolean> {
  const next = { version: expected + added, due_at: index.dueAt, finished_at: index.finished ? index.at : null };
  if (expected > 0) {
    const update = trx.updateTable('sessions').set(next).where('id', '=', id).where('version', '=', expected);
    return (await update.executeTakeFirstOrThrow()).numUpdatedRows === 1n;
  }
  const insert = trx
    .insertInto('sessions')
    .values({ id, ...next })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(next).where('sessions.version', '=', 0));
  return (await insert.executeTakeFirstOrThrow()).numInsertedOrUpdatedRows === 1n;
}

function indexWrites(trx: Transaction<Tables>, entries: readonly CallEntry[]): Write[] {
  // PostgreSQL refuses to write one row twice in a statement.
  const latest = [...new Map(entries.map((entry) => [entry.callId, entry])).values()];
  const calls = latest.map((call) => ({
    call_id: call.callId,
    session_id: call.sessionId,
    created_at: call.createdAt,
    tenant: keyOf(call.tenant),
    tool: keyOf(call.tool),
    status: call.status,
    approval: call.approval,
  }));
  const audiences = latest.flatMap(({ callId, audiences, approval, createdAt }) =>
    [...new Set(audiences)].map((audience) => ({ call_id: callId, audience, approval, created_at: createdAt })),
  );
  return [
    ...chunksOf(calls, ROWS_PER_INSERT).map((chunk) =>
      trx
        .insertInto('calls')
        .values(chunk)
        .onConflict((conflict) =>
          conflict
            .column('call_id')
            .doUpdateSet(({ ref }) => ({ status: ref('excluded.status'), approval: ref('excluded.approval') })),
        ),
    ),
    ...chunksOf(audiences, ROWS_PER_INSERT).map((chunk) =>
      trx
        .insertInto('audiences')
        .values(chunk)
        .onConflict((conflict) =>
          conflict.columns(['call_id', 'audience']).doUpdateSet(({ ref }) => ({ approval: ref('excluded.approval') })),
        ),
    ),
  ];
}
