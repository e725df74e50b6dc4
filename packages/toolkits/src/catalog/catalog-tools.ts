import { defineToolkit, type Toolkit } from '@countersign/core';
import { checkOptions, is, isObject, optionMistakes, type OptionRules } from '@countersign/core/internal';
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

const MAX_MATCHES = 50;

const NOTE_RULES: OptionRules = { note: is.nonEmptyText, columns: is.objectOf(is.nonEmptyText, 'an object of texts') };
const SEARCH_RULES: OptionRules<ToolSearchOptions> = {
  always: is.listOf(is.nonEmptyText, 'a list of tool names'),
  limit: is.wholeNumber(1, MAX_MATCHES),
};

const [isText] = is.nonEmptyText;
const isNote = (value: unknown): boolean => isText(value) || optionMistakes(value, NOTE_RULES).length === 0;

const RULES: OptionRules<CatalogToolsOptions> = {
  sqlite: [isText, 'the path of a file'],
  postgres: [(value) => isText(value) || isObject(value), 'a URL or a pg pool'],
  notes: is.objectOf([isNote, 'a note'], 'an object that gives each table a text, or { note, columns }'),
  tools: [(value) => typeof value === 'boolean' || isObject(value), 'true, false or { always, limit }'],
};

/** With a database, `find_tables` and `describe_table`. With `tools`, `find_tools`. */
export function catalogTools(options: CatalogToolsOptions): Toolkit {
  checkCatalogOptions(options);
  const { sqlite, postgres, notes = {}, tools } = options;
  const source = sqlite ? { sqlite } : postgres && { postgres };
  const tables = source ? tableTools(source, notes) : [];
  if (!tools) return defineToolkit({ tools: tables });
  const { tool, selectTools } = toolSearch(tools === true ? {} : tools);
  return defineToolkit({ tools: [...tables, tool], selectTools });
}

function checkCatalogOptions(options: CatalogToolsOptions = {}): void {
  checkOptions('catalogTools', options, RULES);
  const { sqlite, postgres, notes, tools } = options;
  const mistakes = isObject(tools) ? optionMistakes(tools, SEARCH_RULES, 'tools') : [];
  if (mistakes.length > 0) refuse(mistakes.join('\n'));
  if (sqlite && postgres) refuse('give sqlite or postgres, not both.');
  if (sqlite || postgres) return;
  if (notes) refuse('notes describe tables, so give sqlite or postgres too.');
  if (!tools) refuse('there is nothing to search. Give sqlite, postgres or tools: true.');
}

function refuse(problem: string): never {
  throw new TypeError(`catalogTools: ${problem}`);
}
