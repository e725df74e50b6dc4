import type { Store } from '@countersign/loop';
import { QUEUE, type Queue } from '@countersign/loop/internal';
import type { Pool } from 'pg';
import { runQueue } from './worker/run-queue.js';

/** What a worker needs of a PostgreSQL store. */
export interface PostgresHandle {
  /** The store's pool, once its schema is migrated. Not the caller's to end. */
  pool(): Promise<Pool>;
  readonly schema: string;
}

/** The store carries its queue, so that a package that cannot import this one can still start a worker on it. */
export function withPostgresHandle<Kind extends Store>(store: Kind, handle: PostgresHandle): Kind {
  const queue: Queue = (work) => runQueue(work, handle);
  return Object.assign(store, { [QUEUE]: queue });
}
