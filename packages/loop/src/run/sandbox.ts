import { CountersignError, type Sandbox, type SandboxBackend } from '@countersign/core';
import { cloneJson } from '@countersign/core/internal';
import type { NewEvent, SandboxBound } from '../log/log-event.js';
import { ownEntry } from '../setup/bind-tool.js';
import type { Environment } from '../setup/environment.js';
import type { SessionState } from '../state/session.js';
import type { Drive } from './drive.js';

export function requireBackend(env: Environment, name: string): SandboxBackend {
  const backend = ownEntry(env.options.sandboxes, name);
  if (backend) return backend;
  const known = Object.keys(env.options.sandboxes ?? {}).join(', ') || 'none';
  throw new CountersignError(
    'no_sandbox',
    `There is no sandbox ${JSON.stringify(name)}. Add it to createRuntime({ sandboxes }); those there are: ${known}.`,
  );
}

/**
 * Commits the start of a call or run, which is given a way to bind its session to the named sandbox. A workspace is
 * made only for a session that has none, and is released again if the log did not take it.
 */
export async function commitOpening(
  { env, journal }: Drive,
  name: string | undefined,
  change: (state: SessionState, bind: (state: SessionState) => SandboxBound[]) => readonly NewEvent[] | undefined,
): Promise<boolean> {
  if (name === undefined) return journal.commit((state) => change(state, () => []));
  const backend = requireBackend(env, name);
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
    if (made && !isUsed) await backend.destroy(made.workspace).catch((error: unknown) => env.report(error));
  }
}

export function sandboxOf(
  env: Environment,
  { id, sandbox }: Pick<SessionState, 'id' | 'sandbox'>,
  signal?: () => AbortSignal,
): Sandbox {
  if (!sandbox) {
    throw new CountersignError(
      'no_sandbox',
      `Session ${id} is bound to no sandbox. Pass sandboxes: { local: localSandbox() } to createRuntime, and sandbox: 'local' to run().`,
    );
  }
  const backend = requireBackend(env, sandbox.name);
  return {
    dispatch: async (operation) =>
      (await backend.dispatch(cloneJson(sandbox.workspace), operation, signal?.())) as never,
    destroy: () => backend.destroy(cloneJson(sandbox.workspace)),
  };
}
