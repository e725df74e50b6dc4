import type { Store } from '@countersign/loop';
import type { Pool } from 'pg';

/** What a worker needs of a PostgreSQL store. */
export interface PostgresHandle {
  /** The store's pool, once its schema is migrated. Not the caller's to end. */
  pool(): Promise<Pool>;
  readonly schema: string;
}

const HANDLE = Symbol.for('countersign.postgresHandle');

export function withPostgresHandle<Kind extends Store>(store: Kind, handle: PostgresHandle): Kind {
  return Object.assign(store, { [HANDLE]: handle });
}

export function postgresHandleOf(store: Store): PostgresHandle | undefined {
  return (store as { [HANDLE]?: PostgresHandle })[HANDLE];
}
