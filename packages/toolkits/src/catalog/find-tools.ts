import { defineTool, type JsonSchema, type ToolSource, type ToolSpec, type ToolkitOptions } from '@countersign/core';
import { shorten, subschemasOf } from '@countersign/core/internal';
import { loadedTools, loadTools } from './loaded-tools.js';
import { createSearch, QUERY_SCHEMA, type Search } from './search-index.js';

export interface ToolSearchOptions {
  /** The names of the tools that are sent with every request. */
  readonly always?: readonly string[];
  /** How many matches a search gives. Defaults to 5. */
  readonly limit?: number;
}

const NAME = 'find_tools';
const MAX_LOADED_SEARCHES = 8;
const MAX_CACHED_INDEXES = 16;
const MAX_DESCRIPTION_CHARS = 300;

export function toolSearch({ always = [], limit = 5 }: ToolSearchOptions): {
  tool: ToolSource;
  selectTools: ToolkitOptions['selectTools'];
} {
  const maxLoaded = limit * MAX_LOADED_SEARCHES;
  const pinned = new Set([NAME, ...always]);
  const searchOf = cachedSearches();
  return {
    tool: defineTool({
      name: NAME,
      description:
        'Find tools for a task. There are more tools than you can see: search before you conclude that something ' +
        'cannot be done. The matches are loaded, and you can call them from your next step. Search once for each task.',
      inputSchema: QUERY_SCHEMA,
      readOnly: true,
      async handler({ query }, ctx) {
        const allowed = (await ctx.tools()).filter(({ name }) => name !== NAME);
        const found = searchOf(allowed)(query, limit);
        if (found.length === 0) return { tools: [], hint: 'No tool matches. Try other words for the task.' };
        const names = found.map(({ name }) => name);
        loadTools(ctx, names, maxLoaded);
        return {
          tools: found.map(({ name, description }) => ({
            name,
            description: shorten(description, MAX_DESCRIPTION_CHARS),
          })),
        };
      },
    }),
    selectTools(tools, session) {
      // A caller who may not search could never reach a hidden tool.
      if (!tools.some(({ name }) => name === NAME)) return tools;
      const loaded = loadedTools(session.state, maxLoaded);
      return tools.filter(({ name }) => pinned.has(name) || loaded.has(name));
    },
  };
}

/** An index serves only callers with exactly the same specs, so a forbidden tool cannot even affect a ranking. */
function cachedSearches(): (specs: readonly ToolSpec[]) => Search<ToolSpec> {
  let recent: { specs: readonly ToolSpec[]; search: Search<ToolSpec> }[] = [];
  return (specs) => {
    const entry = recent.find(
      (kept) => kept.specs.length === specs.length && kept.specs.every((spec, i) => spec === specs[i]),
    ) ?? {
      specs,
      search: createSearch(specs, ({ name, description, inputSchema }) => ({
        name,
        summary: description,
        details: searchTextsOf(inputSchema).join(' '),
      })),
    };
    recent = [entry, ...recent.filter((kept) => kept !== entry)].slice(0, MAX_CACHED_INDEXES);
    return entry.search;
  };
}

/** A schema's field names, titles, descriptions and allowed texts, at every depth. */
function searchTextsOf(schema: JsonSchema): string[] {
  const own = [schema.title, schema.description, schema.const, schema.enum].flat();
  const names = [schema.properties, schema.$defs, schema.definitions].flatMap((named) => Object.keys(named ?? {}));
  return [...own.filter((text) => typeof text === 'string'), ...names, ...subschemasOf(schema).flatMap(searchTextsOf)];
}
