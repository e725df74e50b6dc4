import { EncodingError, type ReadOptions, type ReadResult, type ValidatedInput } from '@countersign/core/internal';
import type { FilledDefault } from '../log/log-event.js';
import type { BoundTool } from '../setup/bind-tool.js';
import { defaultsIn, pipedDefaults, restoreDefaults, valueAt } from './pin-input.js';

/**
 * Reads arguments into a fresh input, and puts back the defaults that were pinned. Pipes then work on those defaults
 * again, and what a pipe fills in is never put back, so that a change in it shows.
 */
export async function readInput(
  tool: BoundTool,
  text: string,
  options: ReadOptions,
  pinned: readonly FilledDefault[] = [],
): Promise<ReadResult> {
  let found: FilledDefault[] | undefined;
  const onValidated = (validated: ValidatedInput): void => {
    const unfilled = pinned.filter(
      ({ path, beforePipes }) => beforePipes && valueAt(validated.given, path) === undefined,
    );
    restoreDefaults(validated.input, unfilled);
    found = defaultsOfValidation(validated);
  };
  const read = await tool.read(text, { onValidated, ...options });
  if (!read.ok) return read;
  const remaining = found ? pinned.filter(({ beforePipes }) => !beforePipes) : pinned;
  restoreDefaults(read.input, remaining);
  if (found && Object(read.input) === read.input) pipedDefaults.set(read.input as object, [...found, ...remaining]);
  return read;
}

function defaultsOfValidation({ input, given, unpiped }: ValidatedInput): FilledDefault[] {
  try {
    return defaultsIn(input, given)
      .filter(({ path }) => input === unpiped || valueAt(unpiped, path) !== undefined)
      .map((filled) => ({ ...filled, beforePipes: true }));
  } catch (error) {
    // The input is not JSON at this point, but a later pipe may make it so, and most calls are never pinned.
    if (error instanceof EncodingError) return [];
    throw error;
  }
}
