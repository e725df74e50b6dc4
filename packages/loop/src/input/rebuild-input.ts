import { joinIssues } from '@countersign/core/internal';
import type { PinnedInput } from '../log/log-event.js';
import type { BoundTool } from '../setup/bind-tool.js';
import { matchesSnapshot } from './pin-input.js';
import { readInput, type InputOptions } from './read-input.js';

type Rebuilt = { readonly input: unknown } | { readonly problem: string };

/** The input that was pinned, as a fresh instance, or why today's code no longer makes it. Throws as `readInput` does. */
export async function rebuildInput(
  tool: BoundTool,
  pinned: PinnedInput,
  options: Omit<InputOptions, 'repair'>,
): Promise<Rebuilt> {
  const rebuilt = await rebuildWith(tool, pinned, options);
  if ('input' in rebuilt) return rebuilt;
  // One fingerprint may stand for several readings. Any of them must give exactly the input that was approved.
  for (let { earlier } = tool; earlier; { earlier } = earlier) {
    const other = earlier.fingerprint === tool.fingerprint && (await rebuildWith(earlier, pinned, options));
    if (other && 'input' in other) return other;
  }
  return rebuilt;
}

async function rebuildWith(
  tool: BoundTool,
  pinned: PinnedInput,
  { limits, views }: Omit<InputOptions, 'repair'>,
): Promise<Rebuilt> {
  const read = await readInput(tool, pinned.arguments, { limits, views, repair: false }, pinned.defaults);
  if (!read.ok) {
    return { problem: `its arguments are no longer valid (${joinIssues(read.issues)})` };
  }
  return matchesSnapshot(read.input, pinned.input)
    ? { input: read.input }
    : { problem: 'its arguments now give another input' };
}
