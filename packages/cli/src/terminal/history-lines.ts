import type { HistoryEntry } from '@countersign/loop';
import { indent, nameOf, table } from './layout.js';

export function historyLines(history: readonly HistoryEntry[]): string[] {
  return indent(table(history.map((entry) => [entry.at, entry.type, factsOf(entry)])));
}

function factsOf({ by, edit, comment, status, code, cause }: HistoryEntry): string {
  const facts = [by && `by ${nameOf(by)}`, edit && `edit ${JSON.stringify(edit)}`, comment && JSON.stringify(comment)];
  return [...facts, status, code, cause].filter(Boolean).join(', ');
}
