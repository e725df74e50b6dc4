import { CountersignError, type Sandbox, type SandboxBackend } from '@countersign/core';
import { cloneJson } from '@countersign/core/internal';
import { ownEntry } from '../setup/bind-tool.js';
import type { Needs } from '../setup/services.js';
import type { SessionState } from '../state/session.js';

export function requireBackend(services: Needs<'options'>, name: string): SandboxBackend {
  const backend = ownEntry(services.options.sandboxes, name);
  if (backend) return backend;
  const known = Object.keys(services.options.sandboxes ?? {}).join(', ') || 'none';
  throw new CountersignError(
    'no_sandbox',
    `There is no sandbox ${JSON.stringify(name)}. Add it to createRuntime({ sandboxes }); those there are: ${known}.`,
  );
}

export function sandboxOf(
  services: Needs<'options'>,
  { id, sandbox }: Pick<SessionState, 'id' | 'sandbox'>,
  signal?: () => AbortSignal,
): Sandbox {
  if (!sandbox) {
    throw new CountersignError(
      'no_sandbox',
      `Session ${id} is bound to no sandbox. Pass sandboxes: { local: localSandbox() } to createRuntime, and sandbox: 'local' to run().`,
    );
  }
  const backend = requireBackend(services, sandbox.name);
  return {
    dispatch: async (operation) =>
      (await backend.dispatch(cloneJson(sandbox.workspace), operation, signal?.())) as never,
    destroy: () => backend.destroy(cloneJson(sandbox.workspace)),
  };
}
