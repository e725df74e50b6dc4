import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { CompiledQuery, DatabaseConnection, Driver, QueryResult } from 'kysely';
import type Libsql from 'libsql';

const SQLITE_BUSY = 5;
const PATIENCE_MS = 30_000;
const MAX_PAUSE_MS = 8;
const CACHED_STATEMENTS = 100;

/** One connection, lent to one user at a time. Kysely's own driver begins deferred transactions and cannot wait. */
export class SqliteDriver implements Driver, DatabaseConnection {
  private readonly statements = new Map<string, Libsql.Statement>();
  private lastLoan: Promise<void> = Promise.resolve();
  private endLoan = (): void => {};

  constructor(
    private readonly file: Libsql.Database,
    private readonly place: string,
  ) {}

  async init(): Promise<void> {}

  async acquireConnection(): Promise<DatabaseConnection> {
    // libsql is synchronous: a chain of queries would starve timers and sockets, and the finalizers that free its rows.
    await nextTurn();
    const previous = this.lastLoan;
    let end!: () => void;
    this.lastLoan = new Promise((resolve) => (end = resolve));
    await previous;
    this.endLoan = end;
    return this;
  }

  async releaseConnection(): Promise<void> {
    this.endLoan();
  }

  async beginTransaction(): Promise<void> {
    // A deferred transaction that has read cannot wait for the write lock: it can only fail.
    await this.exec('begin immediate');
  }

  commitTransaction(): Promise<void> {
    return this.exec('commit');
  }

  async rollbackTransaction(): Promise<void> {
    // After some errors, such as a full disk, SQLite has rolled back already.
    if (this.file.inTransaction) await this.exec('rollback');
  }

  exec(statement: string): Promise<void> {
    return this.whenFree(() => void this.file.exec(statement));
  }

  executeQuery<Row>({ sql, parameters }: CompiledQuery): Promise<QueryResult<Row>> {
    return this.whenFree(() => {
      const statement = this.statements.get(sql) ?? this.file.prepare(sql);
      // Put back only if it succeeds, and last, so that the least recently used is first.
      this.statements.delete(sql);
      const result = statement.reader
        ? { rows: statement.all([...parameters]) as Row[] }
        : { rows: [], numAffectedRows: BigInt(statement.run([...parameters]).changes) };
      this.statements.set(sql, statement);
      if (this.statements.size > CACHED_STATEMENTS) this.statements.delete(this.statements.keys().next().value!);
      return result;
    });
  }

  async *streamQuery<Row>(query: CompiledQuery): AsyncIterableIterator<QueryResult<Row>> {
    yield await this.executeQuery<Row>(query);
  }

  async destroy(): Promise<void> {
    this.statements.clear();
    this.file.close();
  }

  /**
   * Waits on timers and not with `busy_timeout`, which blocks the event loop (and with it a second store in this
   * process that holds the lock), and which SQLite ignores when processes race to turn WAL on.
   */
  private async whenFree<Result>(attempt: () => Result): Promise<Result> {
    const deadline = performance.now() + PATIENCE_MS;
    for (;;) {
      try {
        return attempt();
      } catch (cause) {
        if (!isBusy(cause)) throw cause;
        if (performance.now() > deadline) {
          const problem = `${this.place} has been locked for ${PATIENCE_MS / 1000} s.`;
          throw new Error(`${problem} Look for another program that holds a transaction open on it.`, { cause });
        }
      }
      // The pause does not grow: that would favour newcomers over those who have waited longest.
      await sleep(1 + Math.random() * MAX_PAUSE_MS);
    }
  }
}

function isBusy(error: unknown): boolean {
  const { rawCode = 0, message = '' } = error as { rawCode?: number; message?: string };
  // The low byte of an extended code is its primary code. libsql gives some errors as text only.
  return (rawCode & 0xff) === SQLITE_BUSY || message.includes('database is locked');
}
