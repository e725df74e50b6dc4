import { CountersignError } from '@countersign/core';
import type { Kysely, Transaction } from 'kysely';
import type { Database } from './database.js';
import { createFormat1 } from './format-1.js';
import type { Tables } from './tables.js';

/** Entry n takes a database from format n to the next. A released entry never changes. */
const MIGRATIONS: readonly ((trx: Transaction<Tables>, database: Database) => Promise<void>)[] = [createFormat1];

/** Brings the database to this version's format, or refuses it without a write. */
export async function migrate(database: Database): Promise<void> {
  // Asked first without the lock, so that an ordinary start waits for nobody and needs no right to create tables.
  const found = await formatOf(database, database.db);
  await database.accept?.();
  if (found === MIGRATIONS.length) return;
  await database.db.transaction().execute(async (trx) => {
    await database.beginMigration(trx);
    for (const step of MIGRATIONS.slice(await formatOf(database, trx))) await step(trx, database);
    await trx.updateTable('format').set({ version: MIGRATIONS.length }).execute();
  });
}

/** Zero for an empty database. Throws for a format that this version does not know. */
export async function formatOf(database: Database, db: Kysely<Tables>): Promise<number> {
  if (!(await database.hasFormatTable(db))) return 0;
  const version = Number((await db.selectFrom('format').select('version').executeTakeFirst())?.version);
  if (!Number.isInteger(version) || version < 1) {
    throw new CountersignError(
      'invalid_setup',
      `${database.place} has a table "format" that holds no Countersign format. Give the store a place of its own.`,
    );
  }
  if (version <= MIGRATIONS.length) return version;
  throw new CountersignError(
    'newer_format',
    `${database.place} is in format ${version}, and this version of Countersign reads up to format ` +
      `${MIGRATIONS.length}. It has not been changed. Upgrade Countersign to open it.`,
  );
}
