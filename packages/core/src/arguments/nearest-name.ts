const MAX_NAME_CHARS = 200;
const MAX_EDITS = 3;

const fold = (name: string): string =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s\p{Cf}_.-]/gu, '');

/** The candidate that `name` most likely means: the same but for case, separators, a typo or stray text around it. */
export function nearestName(name: string, candidates: readonly string[]): string | undefined {
  if (name.length > MAX_NAME_CHARS) return undefined;
  const wanted = fold(name);
  const allowed = Math.min(MAX_EDITS, Math.floor(wanted.length / 3));
  let best: string | undefined;
  let bestCost = Infinity;
  for (const candidate of candidates) {
    if (candidate === name) return candidate;
    const cost = candidate.length > MAX_NAME_CHARS ? Infinity : costOf(wanted, fold(candidate), allowed);
    if (cost < bestCost) [best, bestCost] = [candidate, cost];
  }
  return best;
}

function costOf(a: string, b: string, allowed: number): number {
  const edits = editDistance(a, b, allowed);
  if (edits <= allowed) return edits;
  const [short, long] = a.length < b.length ? [a, b] : [b, a];
  const isAffix = short.length >= 4 && (long.startsWith(short) || long.endsWith(short));
  return isAffix && short.length * 2 >= long.length ? MAX_EDITS + long.length - short.length : Infinity;
}

/** Edits and swaps of neighbours. Only the band within `allowed` of the diagonal is filled, so the cost is linear. */
function editDistance(a: string, b: string, allowed: number): number {
  if (Math.abs(a.length - b.length) > allowed) return Infinity;
  const at = (row: number[], column: number): number => row[column] ?? Infinity;
  let older: number[] = [];
  let previous = Array.from({ length: allowed + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    let least = i;
    for (let j = Math.max(1, i - allowed); j <= Math.min(b.length, i + allowed); j++) {
      const replace = at(previous, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swap = j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(older, j - 2) + 1 : Infinity;
      row[j] = Math.min(replace, swap, at(previous, j) + 1, at(row, j - 1) + 1);
      least = Math.min(least, at(row, j));
    }
    if (least > allowed) return Infinity;
    [older, previous] = [previous, row];
  }
  return at(previous, b.length);
}
