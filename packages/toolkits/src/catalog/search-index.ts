import MiniSearch from 'minisearch';
import { termsOf } from './terms.js';

/** What is searched of a tool or a table. */
interface Searchable {
  readonly name: string;
  readonly summary: string;
  /** Its parameters or columns, with what is said of them. */
  readonly details: string;
}

/** The best matches, best first. */
export type Search<Item> = (query: string, limit: number) => Item[];

export const QUERY_SCHEMA = {
  type: 'object',
  properties: { query: { type: 'string', minLength: 1, maxLength: 2000, description: 'A few words, or a name.' } },
  required: ['query'],
  additionalProperties: false,
} as const;

const MIN_FUZZY_CHARS = 4;

export function createSearch<Item>(items: readonly Item[], textOf: (item: Item) => Searchable): Search<Item> {
  const documents = items.map((item, id) => ({ id, ...textOf(item) }));
  const byName = new Map(documents.map(({ id, name }) => [name, id]));
  const known = new Set<string>();
  const index = new MiniSearch({
    fields: ['name', 'summary', 'details'],
    tokenize: termsOf,
    processTerm: (term) => (known.add(term), term),
  });
  index.addAll(documents);
  const mayMatchLoosely = (term: string): boolean => term.length >= MIN_FUZZY_CHARS && !/\p{N}/u.test(term);

  return (query, limit) => {
    const hits = index.search(query, {
      tokenize: (text) => [...new Set(termsOf(text))],
      processTerm: (term) => term,
      prefix: mayMatchLoosely,
      // Only a word that no document contains is treated as a misspelling.
      fuzzy: (term) => mayMatchLoosely(term) && !known.has(term) && 0.2,
    });
    // MiniSearch multiplies a score by the number of terms matched, which lets many common words beat a rare one.
    const ranked = hits
      .map(({ id, score, queryTerms }) => ({ id: id as number, score: score / queryTerms.length }))
      .sort((a, b) => b.score - a.score || a.id - b.id)
      .map(({ id }) => id);
    const named = byName.get(query.trim());
    const ids = named === undefined ? ranked : [named, ...ranked.filter((id) => id !== named)];
    return ids.slice(0, limit).map((id) => items[id]!);
  };
}
