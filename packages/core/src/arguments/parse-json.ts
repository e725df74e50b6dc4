import type { JsonObject, JsonValue } from '../json.js';
import type { Limits } from '../limits.js';
import { formatPath, type Path } from './format-path.js';
import { canonicalText } from './same-arguments.js';
import { scanJson, type OddNumber } from './scan-json.js';
import { syntaxProblem } from './syntax-problem.js';
import type { Issue } from './types.js';

export interface Parsed {
  /** A number that would be rounded is `Infinity` here, which JSON cannot otherwise hold. */
  readonly value: JsonValue;
  /** The same tree with each odd number as the text that was sent. Absent when there is none. */
  readonly written?: JsonValue | undefined;
}

/** Parses JSON text that sits at `path` in the arguments, refusing what `JSON.parse` would silently lose. */
export function parseJson(text: string, limits: Limits, path: Path = []): Parsed | Issue {
  const refuse = (message: string, inner: Path = []): Issue => ({ path: formatPath([...path, ...inner]), message });
  const scan = scanJson(text, limits, path.length);
  if (typeof scan === 'string') return refuse(scan);

  let value: JsonValue;
  try {
    value = JSON.parse(text) as JsonValue;
  } catch (error) {
    return refuse(syntaxProblem(text, scan, error));
  }

  const keys = countKeys(value);
  if (Number.isNaN(keys)) {
    return refuse('is not allowed as a key; remove it', findPaths(value, (_, key) => key === '__proto__', 1)[0]);
  }
  if (keys !== scan.keys) {
    const conflict = canonicalText(text);
    if (typeof conflict !== 'string') return refuse('is given twice with different values; send it once', conflict);
  }
  if (scan.oddNumbers.length === 0) return { value };
  return {
    value: parseWith(text, scan.oddNumbers, (odd) => String(odd.value ?? '1e999')),
    written: parseWith(text, scan.oddNumbers, (odd) => `"${text.slice(odd.start, odd.end)}"`),
  };
}

/** The paths of the first `most` values that match. */
export function findPaths(
  root: JsonValue,
  matches: (value: JsonValue, key: string | number | undefined) => boolean,
  most: number,
): Path[] {
  const found: Path[] = [];
  const path: (string | number)[] = [];
  const visit = (value: JsonValue): void => {
    if (matches(value, path.at(-1))) found.push([...path]);
    if (typeof value !== 'object' || value === null) return;
    for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      if (found.length >= most) return;
      path.push(key);
      visit(item);
      path.pop();
    }
  };
  visit(root);
  return found;
}

/** Fewer keys than the text had means a duplicate. NaN means a `__proto__` key. */
function countKeys(value: JsonValue | undefined): number {
  if (typeof value !== 'object' || value === null) return 0;
  let count = 0;
  if (Array.isArray(value)) for (const item of value) count += countKeys(item);
  else for (const key of Object.keys(value)) count += key === '__proto__' ? NaN : 1 + countKeys(value[key]);
  return count;
}

function parseWith(text: string, numbers: readonly OddNumber[], spell: (odd: OddNumber) => string): JsonValue {
  let changed = '';
  let from = 0;
  for (const odd of numbers) {
    changed += text.slice(from, odd.start) + spell(odd);
    from = odd.end;
  }
  return JSON.parse(changed + text.slice(from)) as JsonObject;
}
