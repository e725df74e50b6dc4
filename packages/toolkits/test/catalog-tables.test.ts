import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, jest } from '@jest/globals';
import { createRuntime } from '@countersign/loop';
import { catalogTools } from '@countersign/toolkits';
import Libsql from 'libsql';
import pg from 'pg';
import { describePostgres, startPostgres } from '../../store/test/support/postgres.js';

// Each SQLite statement starts a process, which is slow on a busy machine.
jest.setTimeout(30_000);

const ODD = `x'); drop table "orders"; --`;
const QUOTED_ODD = `"${ODD.replaceAll('"', '""')}"`;
const SCHEMA = `
  create table customers (id integer primary key, email text not null unique);
  create table orders ( -- Checked-out baskets.
    id integer primary key,
    -- The buyer.
    customer_id integer not null references customers,
    total numeric(10, 2) default 0, -- Before tax.
    label text default '-- not a comment',
    doubled integer generated always as (id * 2) stored
  );
  create table order_lines (line integer, order_id integer, sku text, primary key (order_id, line));
  create unique index one_sku on order_lines (order_id, sku);
  create unique index on_expression on order_lines (lower(sku));
  create table returns (a integer, b integer, foreign key (a, b) references order_lines (order_id, line));
  create view big_spenders as select customer_id from orders;
  create table "group" (id integer);
  create table "顧客住所" (id integer);
  create table ${QUOTED_ODD} ("__proto__" text, "constructor" text);`;
const notes = {
  orders: { note: 'The source of revenue.', columns: { total: 'In euros.', gone: 'Dropped.' } },
  customers: 'Our clientele.',
  salaries: 'Payroll.',
};

function catalog(source) {
  const runtime = createRuntime({ tools: [catalogTools({ ...source, notes })], onError: () => {} });
  const call = (name, input) => runtime.call({ name, arguments: input });
  return {
    call,
    close: () => runtime.close(),
    find: async (query) => JSON.parse((await call('find_tables', { query })).content).tables.map(({ name }) => name),
    table: async (table) => JSON.parse((await call('describe_table', { table })).content),
    refusal: async (table) => (await call('describe_table', { table })).error.message,
  };
}

function commonTests(prefix, get) {
  it.each([
    ['name', 'order lines', 'order_lines'],
    ['column', 'email', 'customers'],
    ['comment', 'baskets', 'orders'],
    ["column's comment", 'tax', 'orders'],
    ['note', 'clientele', 'customers'],
    ["column's note", 'euros', 'orders'],
    ['name in another script', '住所', '"顧客住所"'],
  ])('finds a table by its %s', async (_, query, name) => {
    expect((await get().db.find(query))[0].replaceAll('"', '')).toBe(prefix + name.replaceAll('"', ''));
  });

  it('describes columns, keys, comments and notes', async () => {
    const type = expect.stringMatching(/^integer$/i);
    expect(await get().db.table('ORDERS')).toEqual({
      name: `${prefix}orders`,
      kind: 'table',
      comment: 'Checked-out baskets.',
      note: 'The source of revenue.',
      columns: [
        { name: 'id', type, nullable: false },
        { name: 'customer_id', type, nullable: false, comment: 'The buyer.' },
        {
          name: 'total',
          type: expect.stringMatching(/^numeric\(10, ?2\)$/),
          nullable: true,
          default: '0',
          comment: 'Before tax.',
          note: 'In euros.',
        },
        { name: 'label', type: expect.any(String), nullable: true, default: expect.stringContaining('not a comment') },
        { name: 'doubled', type, nullable: true, generated: true },
      ],
      primaryKey: ['id'],
      foreignKeys: [{ columns: ['customer_id'], table: `${prefix}customers`, references: ['id'] }],
    });
  });

  it('keeps the order of the columns in a key', async () => {
    const { db } = get();
    expect(await db.table('order_lines')).toMatchObject({
      primaryKey: ['order_id', 'line'],
      uniqueKeys: [['order_id', 'sku']],
    });
    expect((await db.table('returns')).foreignKeys).toEqual([
      { columns: ['a', 'b'], table: `${prefix}order_lines`, references: ['order_id', 'line'] },
    ]);
  });

  it('describes a view', async () => {
    expect(await get().db.table('big_spenders')).toMatchObject({ kind: 'view', columns: [{ name: 'customer_id' }] });
  });

  it('treats names as text, and gives them as a statement must write them', async () => {
    const { db, exec } = get();
    for (const given of [ODD, 'group']) {
      const { name } = await db.table(given);
      await exec(`select * from ${name}; select * from orders`);
      expect((await db.table(name)).name).toBe(name);
    }
    expect((await db.table(ODD)).columns.map(({ note }) => note)).toEqual([undefined, undefined]);
  });

  it('suggests near names for an unknown one', async () => {
    expect(await get().db.refusal('custmers')).toContain(`Did you mean ${prefix}customers`);
    expect(await get().db.refusal('zzzz')).toContain('Search with find_tables');
  });

  it('sees a migration at once, and lists what there is when nothing matches', async () => {
    const { db, exec } = get();
    const { value } = await db.call('find_tables', { query: 'warehouse' });
    expect(value).toMatchObject({ tables: [], available: expect.arrayContaining([`${prefix}orders`]) });
    await exec('create table warehouses (id integer)');
    expect(await db.find('warehouse')).toEqual([`${prefix}warehouses`]);
  });
}

describe('the catalog of a SQLite file', () => {
  const folder = mkdtempSync(join(tmpdir(), 'countersign-catalog-'));
  const file = new Libsql(join(folder, 'shop.db'));
  file.exec(SCHEMA);
  const db = catalog({ sqlite: join(folder, 'shop.db') });
  afterAll(async () => {
    await db.close();
    file.close();
    rmSync(folder, { recursive: true });
  });

  commonTests('', () => ({ db, exec: (sql) => file.exec(sql) }));

  it("shows a full-text table without SQLite's own tables for it", async () => {
    file.exec('create virtual table manuals using fts5(body)');
    expect(await db.find('manuals')).toEqual(['manuals']);
    expect((await db.table('manuals')).columns.map(({ name }) => name)).toEqual(['body']);
  });

  it('reads the other tables when a view is broken', async () => {
    file.exec('create table old (id); create view stale as select id from old; drop table old');
    file.exec('create view circle as select * from circle; create view odd as select unknown_function(1)');
    file.exec('create view short (a, b) as select 1');
    file.exec(`pragma writable_schema = on;
      insert into sqlite_master values ('table', 'vec', 'vec', 0, 'CREATE VIRTUAL TABLE vec USING absent(a)')`);
    expect(await db.table('stale')).toMatchObject({ columns: [], problem: expect.stringContaining('no such table') });
    expect((await db.table('big_spenders')).columns).toHaveLength(1);
  });

  it('fails on a missing file, and does not create it', async () => {
    const sqlite = join(folder, 'missing.db');
    expect((await catalog({ sqlite }).call('find_tables', { query: 'orders' })).status).toBe('error');
    expect(existsSync(sqlite)).toBe(false);
  });
});

describePostgres('the catalog of a PostgreSQL database', () => {
  const role = `analyst_${process.pid}`;
  let server, admin, pool, db, analyst;
  beforeAll(async () => {
    server = await startPostgres();
    const url = await server.createDatabase();
    admin = new pg.Client(url);
    await admin.connect();
    await admin.query(`${SCHEMA}
      comment on table orders is 'Checked-out baskets.';
      comment on column orders.customer_id is 'The buyer.';
      comment on column orders.total is 'Before tax.';
      create schema hr; create schema archive;
      create type hr.grade as enum ('junior', 'senior');
      create table hr.salaries (id integer primary key);
      create table hr.staff (name text, grade hr.grade, passport text primary key, pay integer references hr.salaries);
      create table archive.staff (name text);
      create table visits (day date) partition by range (day);
      create table visits_rest partition of visits default;
      create materialized view totals as select 1 as one;
      create role ${role} login password 'test';
      grant usage on schema hr to ${role};
      grant select (name, grade, pay) on hr.staff to ${role};
      grant select on archive.staff, orders to ${role};`);
    db = catalog({ postgres: url });
    pool = new pg.Pool({ connectionString: Object.assign(new URL(url), { username: role, password: 'test' }).href });
    analyst = catalog({ postgres: pool });
  }, 60_000);
  afterAll(async () => {
    await Promise.all([db?.close(), analyst?.close()]);
    await pool?.end();
    await admin?.query(`drop owned by ${role}; drop role ${role}`).finally(() => admin.end());
    await server?.stop();
  }, 30_000);

  commonTests('public.', () => ({ db, exec: (sql) => admin.query(sql) }));

  it('asks which schema is meant', async () => {
    expect(await db.refusal('staff')).toContain('archive.staff or hr.staff');
    expect((await db.table('hr.staff')).primaryKey).toEqual(['passport']);
  });

  it('shows materialized views, and a partitioned table once', async () => {
    expect((await db.table('totals')).kind).toBe('materialized view');
    expect(await db.find('visits')).toEqual(['public.visits']);
  });

  it('shows only the schemas, tables, columns and keys that the role may read', async () => {
    expect(await analyst.table('staff')).toEqual({
      name: 'hr.staff',
      kind: 'table',
      columns: [
        { name: 'name', type: 'text', nullable: true },
        { name: 'grade', type: 'hr.grade', nullable: true, values: ['junior', 'senior'] },
        { name: 'pay', type: 'integer', nullable: true },
      ],
    });
    const { value } = await analyst.call('find_tables', { query: 'salaries passport' });
    expect(value).toMatchObject({ tables: [], available: ['hr.staff', 'public.orders'] });
    expect(await analyst.refusal('salarie')).not.toContain('salaries');
  });

  it('forgets a table when its grant is revoked', async () => {
    expect(await analyst.find('revenue')).toEqual(['public.orders']);
    await admin.query(`revoke select on orders from ${role}`);
    expect(await analyst.find('revenue')).toEqual([]);
  });
});
