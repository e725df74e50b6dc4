import type { Limits } from '@countersign/core';
import type { PinnedInput } from '../log/log-event.js';
import type { BoundTool } from '../setup/bind-tool.js';
import { matchesSnapshot, restoreDefaults } from './pin-input.js';

type Rebuilt = { readonly input: unknown } | { readonly problem: string };

/** The input that was pinned, as a fresh instance, or why today's code no longer makes it. Throws if a validator does. */
export async function rebuildInput(tool: BoundTool, pinned: PinnedInput, limits: Limits): Promise<Rebuilt> {
  const read = await tool.read(pinned.arguments, { limits, repair: false });
  if (!read.ok) {
    const issues = read.issues.map(({ path, message }) => `${path} ${message}`.trim());
    return { problem: `its arguments are no longer valid (${issues.join('; ')})` };
  }
  restoreDefaults(read.input, pinned.defaults);
  return matchesSnapshot(read.input, pinned.input)
    ? { input: read.input }
    : { problem: 'its arguments now give another input' };
}
