import { tablesNamed, type Table } from './table.js';

/** What the app knows of its tables, by table name: a text, or texts on the table and on its columns. */
export type CatalogNotes = Readonly<
  Record<string, string | { readonly note?: string; readonly columns?: Readonly<Record<string, string>> }>
>;

/** A note on a table or column that the schema does not show is left out, since the role may not know of it. */
export function withNotes(tables: readonly Table[], notes: CatalogNotes): Table[] {
  const noted = new Map<Table, Table>();
  for (const [name, given] of Object.entries(notes)) {
    const { note, columns = {} } = typeof given === 'string' ? { note: given } : given;
    const byColumn = new Map(Object.entries(columns));
    for (const table of tablesNamed(tables, name)) {
      const before = noted.get(table) ?? table;
      noted.set(table, {
        ...before,
        note: join(before.note, note),
        columns: before.columns.map((column) => ({ ...column, note: join(column.note, byColumn.get(column.name)) })),
      });
    }
  }
  return tables.map((table) => noted.get(table) ?? table);
}

function join(...texts: (string | undefined)[]): string | undefined {
  return texts.filter(Boolean).join(' ') || undefined;
}
