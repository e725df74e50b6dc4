import { defineTool, ToolError, type ToolSource } from '@countersign/core';
import { nearestName, shorten } from '@countersign/core/internal';
import { openDatabase, type DatabaseSource } from '../sql/open-database.js';
import { withNotes, type CatalogNotes } from './notes.js';
import { postgresTables } from './postgres-tables.js';
import { createSearch, QUERY_SCHEMA, type Search } from './search-index.js';
import { sqliteTables } from './sqlite-tables.js';
import { tablesNamed, type ReadRows, type Table } from './table.js';

interface Catalog {
  readonly tables: readonly Table[];
  readonly search: Search<Table>;
}

const CATALOG_LIMITS = { maxRows: 50_000, maxBytes: 64 * 1024 * 1024 };
const MAX_MATCHES = 10;
const MAX_SUGGESTIONS = 3;
const MAX_NAMES = 50;
const MAX_ABOUT_CHARS = 300;

export function tableTools(source: DatabaseSource, notes: CatalogNotes): ToolSource[] {
  const readCatalog = catalogReader(source, notes);
  const findTables = defineTool({
    name: 'find_tables',
    description: 'Find tables and views of the database by their names, columns, comments and notes.',
    inputSchema: QUERY_SCHEMA,
    readOnly: true,
    async handler({ query }, { signal }) {
      const { tables, search } = await readCatalog(signal);
      const found = search(query, MAX_MATCHES);
      if (found.length > 0) return { tables: found.map(summaryOf) };
      return { tables: [], hint: 'No table matches. Try other words.', available: firstNames(tables) };
    },
  });
  const describeTable = defineTool({
    name: 'describe_table',
    description: 'Give the columns, types, keys, comments and notes of a table or view.',
    inputSchema: {
      type: 'object',
      properties: { table: { type: 'string', minLength: 1, maxLength: 1000, description: 'A name from find_tables.' } },
      required: ['table'],
      additionalProperties: false,
    },
    readOnly: true,
    async handler({ table }, { signal }) {
      return { ...requireTable(await readCatalog(signal), table), aliases: undefined };
    },
  });
  return [findTables, describeTable];
}

/** Every call reads the schema, so a migration or a revoked grant shows at once. Only the index is kept. */
function catalogReader(source: DatabaseSource, notes: CatalogNotes): (signal: AbortSignal) => Promise<Catalog> {
  const database = openDatabase(source, CATALOG_LIMITS);
  let last: { text: string; catalog: Catalog } | undefined;
  return async (signal) => {
    const read: ReadRows = async (sql, params = []) => {
      const { rows, truncated } = await database.query(sql, params, signal);
      if (truncated) throw new ToolError('The schema is too large to search. Use a role that may read fewer tables.');
      return rows.map(([json]) => JSON.parse(json as string));
    };
    const schema = await (database.dialect === 'sqlite' ? sqliteTables(read) : postgresTables(read));
    const text = JSON.stringify(schema);
    if (last?.text !== text) last = { text, catalog: catalogOf(withNotes(schema, notes)) };
    return last.catalog;
  };
}

function catalogOf(tables: readonly Table[]): Catalog {
  const search = createSearch(tables, (table) => ({
    name: table.name,
    summary: aboutOf(table),
    details: table.columns.flatMap((column) => [column.name, aboutOf(column), ...(column.values ?? [])]).join(' '),
  }));
  return { tables, search };
}

function requireTable({ tables, search }: Catalog, name: string): Table {
  const found = tablesNamed(tables, name);
  if (found.length === 1) return found[0]!;
  const asked = JSON.stringify(shorten(name, MAX_ABOUT_CHARS));
  if (found.length > 1) throw new ToolError(`${asked} can mean ${firstNames(found).join(' or ')}. Give one of these.`);

  const spellings = tables.flatMap(({ aliases }) => aliases);
  const nearest = nearestName(name, spellings);
  const near = new Set([...(nearest ? tablesNamed(tables, nearest) : []), ...search(name, MAX_SUGGESTIONS)]);
  const names = [...near].slice(0, MAX_SUGGESTIONS).map((table) => table.name);
  const fix = names.length > 0 ? `Did you mean ${names.join(' or ')}?` : 'Search with find_tables.';
  throw new ToolError(`There is no table or view ${asked} that you may read. ${fix}`);
}

function summaryOf(table: Table): object {
  const about = shorten(aboutOf(table), MAX_ABOUT_CHARS);
  return { name: table.name, kind: table.kind, ...(about && { about }), columns: firstNames(table.columns) };
}

function aboutOf({ comment, note }: { comment?: string; note?: string }): string {
  return [comment, note].filter(Boolean).join(' ');
}

function firstNames(items: readonly { name: string }[]): string[] {
  const names = items.slice(0, MAX_NAMES).map(({ name }) => name);
  return items.length > MAX_NAMES ? [...names, `(${items.length - MAX_NAMES} more)`] : names;
}
