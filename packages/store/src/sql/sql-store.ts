import { CountersignError } from '@countersign/core';
import type { CallPosition, CallQuery, SessionIndex, Store, StoredEvent } from '@countersign/loop';
import { append } from './append.js';
import type { Database } from './database.js';
import { listCalls } from './list-calls.js';
import { migrate } from './migrate.js';
import { prune } from './prune.js';

/** A store that holds connections. A runtime closes its store when it is closed itself. */
export interface DatabaseStore extends Store {
  /** Waits for what has begun, and lets go of the database. */
  close(): Promise<void>;
}

export class SqlStore<Opened extends Database> implements DatabaseStore {
  readonly #connect: () => Promise<Opened>;
  readonly #busy = new Set<Promise<unknown>>();
  #opening: Promise<Opened> | undefined;
  #closing: Promise<void> | undefined;

  constructor(connect: () => Promise<Opened>) {
    this.#connect = connect;
  }

  read(sessionId: string, after: number): Promise<StoredEvent[]> {
    return this.use(async ({ db }) => {
      const events = db.selectFrom('events').select('body').where('session_id', '=', sessionId);
      const rows = await events.where('seq', '>', after).orderBy('seq').execute();
      return rows.map(({ body }) => JSON.parse(body) as StoredEvent);
    });
  }

  append(sessionId: string, expected: number, events: readonly StoredEvent[], index: SessionIndex): Promise<boolean> {
    return this.use((database) => append(database, sessionId, expected, events, index));
  }

  listCalls(query: CallQuery): Promise<CallPosition[]> {
    return this.use(({ db }) => listCalls(db, query));
  }

  listDue(now: number, limit: number): Promise<string[]> {
    return this.use(async ({ db }) => {
      const due = db.selectFrom('sessions').select('id').where('due_at', '<=', now).orderBy('due_at').limit(limit);
      return (await due.execute()).map(({ id }) => id);
    });
  }

  prune(before: number): Promise<number> {
    return this.use((database) => prune(database, before));
  }

  close(): Promise<void> {
    return (this.#closing ??= Promise.allSettled(this.#busy).then(async () => (await this.#opening)?.close()));
  }

  /** Runs `work` on the database, which the first use opens and migrates. */
  async use<Result>(work: (database: Opened) => Promise<Result>): Promise<Result> {
    if (this.#closing) throw new CountersignError('closed', 'This store is closed.');
    this.#opening ??= this.#open().catch((error: unknown) => {
      // The database may be back by the next use.
      this.#opening = undefined;
      throw error;
    });
    const result = this.#opening.then(work);
    this.#busy.add(result);
    try {
      return await result;
    } finally {
      this.#busy.delete(result);
    }
  }

  async #open(): Promise<Opened> {
    const database = await this.#connect();
    try {
      await migrate(database);
      return database;
    } catch (error) {
      await database.close().catch(() => {});
      throw error;
    }
  }
}
