import { formatPath } from '../arguments/format-path.js';
import { MAY_BE_ROUNDED, mayBeRounded } from '../arguments/numbers.js';
import { findPaths } from '../arguments/parse-json.js';
import { wireArguments } from './wire-arguments.js';

/**
 * For arguments that a provider's package may have parsed and written again: why they cannot be trusted, if they hold
 * a long integer just as `JSON.stringify` writes one.
 */
export function findRounded(text: string): string | undefined {
  const isDoubtful = (value: unknown): boolean =>
    typeof value === 'number' && mayBeRounded(value) && text.includes(String(value));
  const [path] = findPaths(wireArguments(text), isDoubtful, 1);
  return path && `${formatPath(path)} ${MAY_BE_ROUNDED}`;
}
