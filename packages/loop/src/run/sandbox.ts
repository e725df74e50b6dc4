import { CountersignError } from '@countersign/core';
import { requireBackend } from '../call/workspace.js';
import type { NewEvent, SandboxBound } from '../log/log-event.js';
import type { SessionState } from '../state/session.js';
import type { Operation } from './operation.js';

/**
 * Commits the start of a call or run, which is given a way to bind its session to the named sandbox. A workspace is
 * made only for a session that has none, and is released again if the log did not take it.
 */
export async function commitOpening(
  { services, entry: journal }: Operation,
  name: string | undefined,
  change: (state: SessionState, bind: (state: SessionState) => SandboxBound[]) => readonly NewEvent[] | undefined,
): Promise<boolean> {
  if (name === undefined) return journal.commit((state) => change(state, () => []));
  const backend = requireBackend(services, name);
  await journal.refresh();
  const made: SandboxBound | undefined = journal.state.sandbox
    ? undefined
    : { type: 'sandbox.bound', name, workspace: await backend.create() };
  const bind = ({ id, sandbox }: SessionState): SandboxBound[] => {
    if (!sandbox || sandbox.name === name) return sandbox || !made ? [] : [made];
    throw new CountersignError(
      'invalid_request',
      `Session ${id} is bound to the sandbox "${sandbox.name}", and cannot move to "${name}".`,
    );
  };
  try {
    return await journal.commit((state) => change(state, bind));
  } finally {
    const isUsed = JSON.stringify(journal.state.sandbox?.workspace) === JSON.stringify(made?.workspace);
    if (made && !isUsed) await backend.destroy(made.workspace).catch((error: unknown) => services.report(error));
  }
}
