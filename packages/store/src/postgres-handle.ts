import type { Pool } from 'pg';

/** What a worker needs of a PostgreSQL store. */
export interface PostgresHandle {
  /** The store's pool, once its schema is migrated. Not the caller's to end. */
  pool(): Promise<Pool>;
  readonly schema: string;
}
