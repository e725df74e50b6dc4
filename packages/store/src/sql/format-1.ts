import { sql, type Transaction } from 'kysely';
import type { Database } from './database.js';
import type { Tables } from './tables.js';

// Holds every JavaScript number, and both drivers return it as one.
const TIME = 'double precision';
const POSITION = ['created_at', 'call_id'];

const INDEXES: readonly { name: string; table: string; columns: string[]; whereSet?: string }[] = [
  { name: 'sessions_by_due', table: 'sessions', columns: ['due_at'], whereSet: 'due_at' },
  { name: 'sessions_by_finished', table: 'sessions', columns: ['finished_at'], whereSet: 'finished_at' },
  { name: 'calls_by_session', table: 'calls', columns: ['session_id'] },
  { name: 'calls_by_time', table: 'calls', columns: POSITION },
  { name: 'calls_by_tool', table: 'calls', columns: ['tool', ...POSITION] },
  { name: 'calls_by_tenant', table: 'calls', columns: ['tenant', ...POSITION] },
  { name: 'calls_by_status', table: 'calls', columns: ['status', ...POSITION] },
  { name: 'calls_by_tenant_status', table: 'calls', columns: ['tenant', 'status', ...POSITION] },
  { name: 'calls_by_approval', table: 'calls', columns: ['approval', ...POSITION], whereSet: 'approval' },
  { name: 'audiences_by_approval', table: 'audiences', columns: ['audience', 'approval', ...POSITION] },
];

export async function createFormat1(trx: Transaction<Tables>, { idType, keyedTable }: Database): Promise<void> {
  const { schema } = trx;
  const tables = [
    schema.createTable('format').addColumn('version', 'integer', (column) => column.primaryKey()),
    schema
      .createTable('sessions')
      .addColumn('id', idType, (column) => column.primaryKey())
      .addColumn('version', 'integer', (column) => column.notNull())
      .addColumn('due_at', TIME)
      .addColumn('finished_at', TIME)
      .modifyEnd(keyedTable),
    schema
      .createTable('events')
      .addColumn('session_id', idType, (column) => column.notNull())
      .addColumn('seq', 'integer', (column) => column.notNull())
      // Not jsonb, which refuses \u0000 and lone surrogates, and reorders keys.
      .addColumn('body', 'text', (column) => column.notNull())
      .addPrimaryKeyConstraint('events_pkey', ['session_id', 'seq']),
    schema
      .createTable('calls')
      .addColumn('call_id', idType, (column) => column.primaryKey())
      .addColumn('session_id', idType, (column) => column.notNull())
      .addColumn('created_at', TIME, (column) => column.notNull())
      .addColumn('tenant', idType, (column) => column.notNull())
      .addColumn('tool', idType, (column) => column.notNull())
      .addColumn('status', idType, (column) => column.notNull())
      .addColumn('approval', idType)
      .modifyEnd(keyedTable),
    schema
      .createTable('audiences')
      .addColumn('call_id', idType, (column) => column.notNull())
      .addColumn('audience', idType, (column) => column.notNull())
      .addColumn('approval', idType)
      .addColumn('created_at', TIME, (column) => column.notNull())
      .addPrimaryKeyConstraint('audiences_pkey', ['call_id', 'audience'])
      .modifyEnd(keyedTable),
  ];
  for (const table of tables) await table.execute();
  for (const { name, table, columns, whereSet } of INDEXES) {
    const index = schema.createIndex(name).on(table).columns(columns);
    await (whereSet ? index.where(sql.ref(whereSet), 'is not', null) : index).execute();
  }
  await trx.insertInto('format').values({ version: 1 }).execute();
}
