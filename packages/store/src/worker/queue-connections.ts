import type { Pool, PoolClient } from 'pg';

type Connected = (error: Error | undefined, client?: PoolClient, release?: () => void) => void;

/** graphile-worker announces migrations to the whole database, and any worker that hears a breaking one shuts down. */
export const MIGRATION_CHANNEL = 'worker:migrate';

const ignore = (): void => {};

/**
 * The store's pool, as graphile-worker's task runner sees it. There, a failure to complete or fail a job is an unhandled
 * rejection, and some other failures are retried for hours and hold up a shutdown. So a statement that fails is reported
 * and reads as "no rows": no job is found, or one stays locked until the sweep replaces it.
 */
export class QueueConnections {
  private readonly statements = new Set<Promise<unknown>>();

  constructor(
    private readonly pool: Pool,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  asPool(): Pool {
    const client = { query: (...args: [string]) => this.query(args), release: ignore };
    const connect = (connected?: Connected): unknown => (connected ? this.listen(connected) : Promise.resolve(client));
    return { connect } as unknown as Pool;
  }

  /** graphile-worker does not wait for the statement that completes a job. */
  async drain(): Promise<void> {
    do await Promise.all([...this.statements, new Promise(setImmediate)]);
    while (this.statements.size > 0);
  }

  private query(args: [string]): Promise<unknown> {
    const statement = this.pool
      .query(...args)
      .catch((error: unknown) => (this.onFailure(error), { rows: [] }))
      .finally(() => this.statements.delete(statement));
    this.statements.add(statement);
    return statement;
  }

  /** The connection that hears of new jobs, and not of the migrations of an application's own queue. */
  private listen(connected: Connected): void {
    this.pool.connect((error, client) => {
      if (error || !client) return connected(error);
      client.on('error', ignore);
      const listener = {
        on: (event: 'error', take: () => void) => client.on(event, take),
        removeListener: (event: 'error', take: () => void) => client.removeListener(event, take),
        query: (text: string) => client.query(text.replace(` LISTEN "${MIGRATION_CHANNEL}";`, '')),
      };
      connected(undefined, listener as unknown as PoolClient, () => client.release(true));
    });
  }
}
