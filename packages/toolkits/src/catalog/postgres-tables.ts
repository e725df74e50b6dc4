import type { ReadRows, Table } from './table.js';

const columnNames = (relation: string, numbers: string): string => `(
  select json_agg(a.attname order by u.place) from unnest(${numbers}) with ordinality u(number, place)
  join pg_catalog.pg_attribute a on a.attrelid = ${relation} and a.attnum = u.number)`;

const mayRead = (relation: string, numbers: string): string => `(
  select bool_and(has_column_privilege(${relation}, u.number, 'select')) from unnest(${numbers}) u(number))`;

// pg_catalog shows every role everything, so each part asks for the privilege. A key that names a hidden column is hidden.
const TABLES = `
with visible as (
  select c.oid, c.relname, c.relkind, c.relispartition, n.nspname, format('%I.%I', n.nspname, c.relname) as name
  from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
  where c.relkind in ('r', 'p', 'v', 'm', 'f') and n.nspname !~ '^pg_' and n.nspname <> 'information_schema'
    and has_schema_privilege(n.oid, 'usage') and has_any_column_privilege(c.oid, 'select')
)
select json_strip_nulls(json_build_object(
  'name', t.name,
  'aliases', json_build_array(t.nspname || '.' || t.relname, t.relname, quote_ident(t.relname)),
  'kind', case t.relkind when 'v' then 'view' when 'm' then 'materialized view' when 'f' then 'foreign table' else 'table' end,
  'comment', obj_description(t.oid, 'pg_class'),
  'columns', (
    select coalesce(json_agg(json_build_object(
      'name', a.attname,
      'type', format_type(a.atttypid, a.atttypmod),
      'nullable', not a.attnotnull,
      'default', case when a.attgenerated = '' then pg_get_expr(d.adbin, d.adrelid) end,
      'generated', case when a.attgenerated <> '' or a.attidentity <> '' then true end,
      'values', (select json_agg(e.enumlabel order by e.enumsortorder) from pg_catalog.pg_enum e where e.enumtypid = a.atttypid),
      'comment', col_description(t.oid, a.attnum)
    ) order by a.attnum), '[]')
    from pg_catalog.pg_attribute a left join pg_catalog.pg_attrdef d on d.adrelid = a.attrelid and d.adnum = a.attnum
    where a.attrelid = t.oid and a.attnum > 0 and not a.attisdropped and has_column_privilege(t.oid, a.attnum, 'select')),
  'primaryKey', (
    select ${columnNames('t.oid', 'k.conkey')} from pg_catalog.pg_constraint k
    where k.conrelid = t.oid and k.contype = 'p' and ${mayRead('t.oid', 'k.conkey')}),
  'uniqueKeys', (
    select json_agg(${columnNames('t.oid', 'k.numbers')} order by k.indexrelid) from (
      select i.indexrelid, (i.indkey::int2[])[0:i.indnkeyatts - 1] as numbers from pg_catalog.pg_index i
      where i.indrelid = t.oid and i.indisunique and i.indisvalid and not i.indisprimary
        and i.indpred is null and i.indexprs is null) k
    where ${mayRead('t.oid', 'k.numbers')}),
  'foreignKeys', (
    select json_agg(json_build_object(
      'columns', ${columnNames('t.oid', 'k.conkey')},
      'table', format('%I.%I', n.nspname, other.relname),
      'references', ${columnNames('other.oid', 'k.confkey')}
    ) order by k.conname)
    from pg_catalog.pg_constraint k
    join pg_catalog.pg_class other on other.oid = k.confrelid
    join pg_catalog.pg_namespace n on n.oid = other.relnamespace
    where k.conrelid = t.oid and k.contype = 'f' and (k.conparentid = 0 or not other.relispartition)
      and has_schema_privilege(n.oid, 'usage')
      and ${mayRead('t.oid', 'k.conkey')} and ${mayRead('other.oid', 'k.confkey')})
))::text
from visible t
where not t.relispartition or pg_partition_root(t.oid)::oid not in (select oid from visible)
order by t.name`;

/** The tables and views that the role may read. A partition is left out when its whole table is there. */
export function postgresTables(read: ReadRows): Promise<Table[]> {
  return read<Table>(TABLES);
}
