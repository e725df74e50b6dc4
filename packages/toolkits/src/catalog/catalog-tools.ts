import { defineToolkit, type Toolkit } from '@countersign/core';
import { isObject } from '@countersign/core/internal';
import type { PoolLike } from '../sql/open-database.js';
import { toolSearch, type ToolSearchOptions } from './find-tools.js';
import type { CatalogNotes } from './notes.js';
import { tableTools } from './table-tools.js';

export interface CatalogToolsOptions {
  /** The path of a SQLite file. */
  readonly sqlite?: string;
  /** A PostgreSQL URL or `pg` pool. */
  readonly postgres?: string | PoolLike;
  readonly notes?: CatalogNotes;
  /** Adds `find_tools`, and sends the model only the tools that it has found. */
  readonly tools?: boolean | ToolSearchOptions;
}

const MOST_MATCHES = 50;

const isText = (value: unknown): boolean => typeof value === 'string' && value !== '';
const fits = (value: unknown, fields: Record<string, (field: unknown) => boolean>): boolean =>
  isObject(value) &&
  Object.entries(value).every(
    ([key, field]) => Object.hasOwn(fields, key) && (field === undefined || fields[key]!(field)),
  );
const isMapOf = (value: unknown, holds: (field: unknown) => boolean): boolean =>
  isObject(value) && Object.values(value).every(holds);
const isNote = (value: unknown): boolean =>
  isText(value) || fits(value, { note: isText, columns: (columns) => isMapOf(columns, isText) });

const OPTIONS = new Map<string, [holds: (value: unknown) => boolean, expected: string]>([
  ['sqlite', [isText, 'the path of a file']],
  ['postgres', [(value) => isText(value) || isObject(value), 'a URL or a pg pool']],
  ['notes', [(value) => isMapOf(value, isNote), 'an object that gives each table a text, or { note, columns }']],
  [
    'tools',
    [
      (value) =>
        typeof value === 'boolean' ||
        fits(value, {
          always: (names) => Array.isArray(names) && names.every(isText),
          limit: (limit) => Number.isInteger(limit) && Number(limit) >= 1 && Number(limit) <= MOST_MATCHES,
        }),
      `true or { always, limit }, with a list of tool names and a whole number from 1 to ${MOST_MATCHES}`,
    ],
  ],
]);

/** With a database, `find_tables` and `describe_table`. With `tools`, `find_tools`. */
export function catalogTools(options: CatalogToolsOptions): Toolkit {
  checkOptions(isObject(options) ? options : {});
  const { sqlite, postgres, notes = {}, tools } = options;
  const source = sqlite ? { sqlite } : postgres && { postgres };
  const tables = source ? tableTools(source, notes) : [];
  if (!tools) return defineToolkit({ tools: tables });
  const { tool, selectTools } = toolSearch(tools === true ? {} : tools);
  return defineToolkit({ tools: [...tables, tool], selectTools });
}

function checkOptions(options: CatalogToolsOptions): void {
  for (const [name, value] of Object.entries(options)) {
    const rule = OPTIONS.get(name);
    if (!rule) refuse(`"${name}" is not an option. The options are ${[...OPTIONS.keys()].join(', ')}.`);
    if (value !== undefined && !rule[0](value)) refuse(`${name} must be ${rule[1]}.`);
  }
  const { sqlite, postgres, notes, tools } = options;
  if (sqlite && postgres) refuse('give sqlite or postgres, not both.');
  if (sqlite || postgres) return;
  if (notes) refuse('notes describe tables, so give sqlite or postgres too.');
  if (!tools) refuse('there is nothing to search. Give sqlite, postgres or tools: true.');
}

function refuse(problem: string): never {
  throw new TypeError(`catalogTools: ${problem}`);
}
