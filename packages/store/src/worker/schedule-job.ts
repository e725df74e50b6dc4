import { sql, type QueryExecutorProvider } from 'kysely';

/** The function that a worker adds to the queue's schema once the rest of that schema is in place. */
export const SCHEDULE_FUNCTION = 'schedule_session';

/** The queue has a schema of its own, so that an application's own graphile-worker never sees our jobs. */
export function queueSchemaOf(schema: string): string {
  return `${schema}_jobs`;
}

/**
 * Sets the session's one job to run at `dueAt`, or removes it, as part of the caller's transaction. It is plain SQL, so
 * the caller needs no graphile-worker. Until a worker has run there is no queue, and the first one finds what is due.
 */
export async function scheduleJob(
  trx: QueryExecutorProvider,
  schema: string,
  sessionId: string,
  dueAt: number | null,
): Promise<void> {
  const queue = queueSchemaOf(schema);
  const { rows } = await sql`
    select 1 where to_regprocedure(quote_ident(${queue}) || ${`.${SCHEDULE_FUNCTION}(text, float8)`}) is not null
  `.execute(trx);
  if (rows.length > 0) await sql`select ${sql.id(queue, SCHEDULE_FUNCTION)}(${sessionId}, ${dueAt})`.execute(trx);
}
