import { messageOf } from '@countersign/core/internal';
import { commentsIn } from './sqlite-comments.js';
import type { ForeignKey, ReadRows, Table } from './table.js';

interface Listed {
  name: string;
  kind: string;
  sql: string;
  width: number;
}

interface Parts {
  name: string;
  columns: { name: string; type: string; notNull: number; default: string | null; key: number; hidden: number }[];
  unique: (string | null)[][];
  links: { id: number; table: string; from: string; to: string | null }[];
}

const LIST = `
with listed as materialized (select name, type, ncol from pragma_table_list where schema = 'main')
select json_object('name', m.name, 'kind', m.type, 'sql', m.sql, 'width', l.ncol) || ''
from sqlite_master m join listed l on l.name = m.name
where m.type in ('table', 'view') and l.type <> 'shadow' and m.name not like 'sqlite\\_%' escape '\\'
order by m.name`;

const PARTS = `
select json_object(
  'name', t.value,
  'columns', json((
    select json_group_array(json_object(
      'name', c.name, 'type', c.type, 'notNull', c."notnull", 'default', c.dflt_value, 'key', c.pk, 'hidden', c.hidden))
    from pragma_table_xinfo(t.value) c where c.hidden <> 1)),
  'unique', json((
    select json_group_array(json((select json_group_array(c.name) from pragma_index_info(i.name) c)))
    from pragma_index_list(t.value) i where i."unique" and not i.partial and i.origin <> 'pk')),
  'links', json((
    select json_group_array(json_object('id', k.id, 'table', k."table", 'from', k."from", 'to', k."to"))
    from pragma_foreign_key_list(t.value) k))
) || '' from json_each(?) t`;

/** What SQLite says of a view over something missing, or of a virtual table whose module is not loaded. */
const BROKEN = /no such (?:table|column|module|function|collation)|circularly defined|expected \d+ columns/;

/** The keywords that SQLite does not accept as a bare name. */
const RESERVED = new Set(
  `add all alter and as autoincrement between case check collate commit constraint create default deferrable delete
  distinct drop else escape except exists foreign from group having in index insert intersect into is isnull join limit
  not nothing notnull null on or order primary references returning select set table then to transaction union unique
  update using values when where`.split(/\s+/),
);

export async function sqliteTables(read: ReadRows): Promise<Table[]> {
  const listed = await read<Listed>(LIST);
  // A broken view has no width, but nor has any view that SQLite comes to after it.
  const sound = listed.filter(({ width }) => width > 0).map(({ name }) => name);
  const doubtful = listed.filter(({ width }) => width === 0).map(({ name }) => name);
  const parts = new Map([...(await readParts(read, sound)), ...(await readParts(read, doubtful))]);
  const keyed = new Map(listed.map(({ name }) => [name.toLowerCase(), primaryKeyOf(parts.get(name))]));

  return listed.map(({ name, kind, sql }): Table => {
    const table = { name: quoted(name), aliases: [name, `main.${name}`], kind };
    const found = parts.get(name);
    if (typeof found !== 'object') return { ...table, columns: [], problem: found };
    const comments = commentsIn(sql, kind === 'view' ? [] : found.columns.map((column) => column.name));
    const primaryKey = primaryKeyOf(found);
    const uniqueKeys = found.unique.filter((key): key is string[] => !key.includes(null));
    const foreignKeys = foreignKeysOf(found, keyed);
    return {
      ...table,
      comment: comments.get(undefined),
      columns: found.columns.map((column) => ({
        name: column.name,
        type: column.type,
        // Only the row id's alias is never null: SQLite lets other primary keys hold nulls.
        nullable: !column.notNull && !(column.key && primaryKey.length === 1 && /^integer$/i.test(column.type)),
        default: column.default ?? undefined,
        generated: column.hidden > 1 || undefined,
        comment: comments.get(column.name),
      })),
      ...(primaryKey.length > 0 && { primaryKey }),
      ...(uniqueKeys.length > 0 && { uniqueKeys }),
      ...(foreignKeys.length > 0 && { foreignKeys }),
    };
  });
}

/** One broken view fails the whole statement, so the list is halved until the broken ones stand alone. */
async function readParts(read: ReadRows, names: string[]): Promise<[string, Parts | string][]> {
  if (names.length === 0) return [];
  try {
    return (await read<Parts>(PARTS, [JSON.stringify(names)])).map((parts) => [parts.name, parts]);
  } catch (error) {
    if (!BROKEN.test(messageOf(error))) throw error;
    if (names.length === 1) return names.map((name) => [name, messageOf(error)]);
    const half = names.length >> 1;
    return (await Promise.all([readParts(read, names.slice(0, half)), readParts(read, names.slice(half))])).flat();
  }
}

function primaryKeyOf(parts: Parts | string | undefined): string[] {
  const columns = typeof parts === 'object' ? parts.columns.filter(({ key }) => key > 0) : [];
  return columns.sort((a, b) => a.key - b.key).map(({ name }) => name);
}

function foreignKeysOf({ links }: Parts, primaryKeys: ReadonlyMap<string, string[]>): ForeignKey[] {
  return [...new Set(links.map(({ id }) => id))].map((id) => {
    const pairs = links.filter((link) => link.id === id);
    const { table } = pairs[0]!;
    const named = pairs.flatMap(({ to }) => to ?? []);
    return {
      columns: pairs.map(({ from }) => from),
      table: quoted(table),
      references: named.length > 0 ? named : (primaryKeys.get(table.toLowerCase()) ?? []),
    };
  });
}

function quoted(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !RESERVED.has(name.toLowerCase()) ? name : `"${name.replaceAll('"', '""')}"`;
}
