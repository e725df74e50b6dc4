import type { JsonObject, ToolContext } from '@countersign/core';

/** Each search has its own key, because calls that run together overwrite each other's changes to one key. */
const PREFIX = 'countersign.find_tools.';

type Found = { turn: number; names: string[] };

/** The loaded names, each with the key that holds it: later turns first, and within a turn each search's best first. */
export function loadedTools(state: JsonObject, maxLoaded: number): Map<string, string> {
  const matches = searchKeys(state)
    .flatMap((key) => {
      const { turn, names } = state[key] as Found;
      return names.map((name, rank) => ({ key, name, turn, rank }));
    })
    .sort((a, b) => b.turn - a.turn || a.rank - b.rank);
  const loaded = new Map<string, string>();
  for (const { name, key } of matches) if (loaded.size < maxLoaded && !loaded.has(name)) loaded.set(name, key);
  return loaded;
}

/** Records a search's matches, and forgets the searches that no longer load anything. */
export function loadTools({ state, session, callId }: ToolContext, names: string[], maxLoaded: number): void {
  const turn = session.rows.filter(({ kind }) => kind === 'assistant').length;
  state[PREFIX + callId] = { turn, names } satisfies Found;
  const needed = new Set(loadedTools(state, maxLoaded).values());
  for (const key of searchKeys(state)) if (!needed.has(key)) delete state[key];
}

function searchKeys(state: JsonObject): string[] {
  return Object.keys(state).filter((key) => key.startsWith(PREFIX));
}
