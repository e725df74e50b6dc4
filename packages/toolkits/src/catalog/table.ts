export interface Column {
  readonly name: string;
  readonly type: string;
  readonly nullable: boolean;
  readonly default?: string;
  readonly generated?: true;
  /** The labels of an enum type. */
  readonly values?: readonly string[];
  readonly comment?: string;
  readonly note?: string;
}

export interface ForeignKey {
  readonly columns: readonly string[];
  readonly table: string;
  readonly references: readonly string[];
}

export interface Table {
  /** As a statement must write it: quoted where needed, and in PostgreSQL with its schema. */
  readonly name: string;
  /** The other spellings that mean this table, such as its name without quotes or schema. */
  readonly aliases: readonly string[];
  readonly kind: string;
  readonly comment?: string;
  readonly note?: string;
  readonly columns: readonly Column[];
  readonly primaryKey?: readonly string[];
  readonly uniqueKeys?: readonly (readonly string[])[];
  readonly foreignKeys?: readonly ForeignKey[];
  /** Why the columns could not be read. */
  readonly problem?: string;
}

/** Runs one of the catalog's own statements, whose rows each hold one JSON text, and parses them. */
export type ReadRows = <Row>(sql: string, params?: string[]) => Promise<Row[]>;

/** The tables that a name can mean. A closer spelling excludes the looser ones. */
export function tablesNamed(tables: readonly Table[], name: string): Table[] {
  const folded = name.replaceAll('"', '').trim().toLowerCase();
  const spellings: ((table: Table) => boolean)[] = [
    (table) => table.name === name,
    (table) => table.aliases.includes(name),
    (table) => table.aliases.some((alias) => alias.toLowerCase() === folded),
  ];
  return spellings.map((matches) => tables.filter(matches)).find((found) => found.length > 0) ?? [];
}
