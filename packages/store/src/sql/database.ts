import type { Compilable, Kysely, OperationNodeSource, RawBuilder, SelectQueryBuilder, Transaction } from 'kysely';
import type { Tables } from './tables.js';

export type Write = Compilable & OperationNodeSource & { execute(): Promise<unknown> };

/** An open database, and all that differs between SQLite and PostgreSQL. */
export interface Database {
  /** Its transactions are durable, and each of their statements sees what others have committed. */
  readonly db: Kysely<Tables>;
  /** What to call it in a message. */
  readonly place: string;
  /** A column type whose text is ordered by its bytes. */
  readonly idType: RawBuilder<unknown>;
  /** What follows the definition of a table of small rows that are found by their primary key. */
  readonly keyedTable: RawBuilder<unknown>;
  hasFormatTable(db: Kysely<Tables>): Promise<boolean>;
  /** Holds off other migrations until the transaction ends. */
  beginMigration(trx: Transaction<Tables>): Promise<void>;
  /** Runs once the format is known to be ours. */
  accept?(): Promise<void>;
  /** Runs writes in as few round trips as it can. None may read what an earlier one writes. */
  writeAll(trx: Transaction<Tables>, writes: readonly Write[]): Promise<void>;
  /** Locks the selected sessions, leaving out those that another transaction is writing. */
  lockIdle<Row>(query: SelectQueryBuilder<Tables, 'sessions', Row>): SelectQueryBuilder<Tables, 'sessions', Row>;
  afterAppend?(trx: Transaction<Tables>, sessionId: string, dueAt: number | null): Promise<void>;
  close(): Promise<void>;
}
