import { CompiledQuery, PostgresDriver, type DatabaseConnection, type PostgresPoolClient } from 'kysely';
import type { Pool } from 'pg';

// One round trip. Whatever the server's defaults, a commit is on disk before it is acknowledged (stronger settings are
// kept), and a machine that vanishes in a transaction does not keep its session locked.
const BEGIN = CompiledQuery.raw(`
  begin isolation level read committed;
  set local idle_in_transaction_session_timeout = '30s';
  select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off'`);

/** For `error` events, which end the process if nobody listens. The query that needs the connection rejects anyway. */
export const ignore = (): void => {};

/** Borrows from a pool, and never ends it. */
export class DurablePostgresDriver extends PostgresDriver {
  constructor(pool: Pool) {
    super({ pool: { connect: () => borrow(pool), end: async () => {} } });
  }

  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(BEGIN);
  }

  override async rollbackTransaction(connection: Parameters<PostgresDriver['rollbackTransaction']>[0]): Promise<void> {
    // It fails when the connection is lost, which rolls back as well. The caller needs the first error, not this one.
    await super.rollbackTransaction(connection).catch(ignore);
  }
}

/** A pool does not listen to a client that it has lent. */
async function borrow(pool: Pool): Promise<PostgresPoolClient> {
  const client = await pool.connect();
  client.on('error', ignore);
  let hasFailed = false;
  const query = (text: string, values: unknown[]): Promise<unknown> =>
    client.query(text, values).catch((error: unknown) => {
      hasFailed = true;
      throw error;
    });
  const release = (): void => {
    // After a failure, such as a timeout in the client, it may still be in a transaction: it is not lent again.
    client.release(hasFailed);
    if (!hasFailed) client.off('error', ignore);
  };
  return { query, release } as PostgresPoolClient;
}
