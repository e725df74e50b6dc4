import { CountersignError, ToolError, type JsonValue, type Sandbox, type SandboxBackend } from '@countersign/core';
import { canonicalJson, cloneJson } from '@countersign/core/internal';
import type { SandboxBound } from '../log/log-event.js';
import { ownEntry } from '../setup/bind-tool.js';
import type { Needs } from '../setup/services.js';
import type { SessionState } from '../state/session.js';

export type WorkspaceServices = Needs<'options' | 'journals' | 'report'>;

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
  services: WorkspaceServices,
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
  let { workspace } = sandbox;
  const find = async (): Promise<JsonValue> => cloneJson((workspace ??= await workspaceOf(services, id, backend)));
  return {
    dispatch: async (operation) => (await backend.dispatch(await find(), operation, signal?.())) as never,
    destroy: async () => backend.destroy(await find()),
  };
}

/** The workspace of the user's session, which its children share. It is made now if this is its first use. */
async function workspaceOf(
  services: WorkspaceServices,
  sessionId: string,
  backend: SandboxBackend,
): Promise<JsonValue> {
  const journal = await services.journals.open(sessionId);
  const { sandbox, parent } = journal.state;
  if (sandbox!.workspace !== undefined) return sandbox!.workspace;
  if (parent) return workspaceOf(services, parent.sessionId, backend);
  // What was approved for one folder must not run in another.
  if (sandbox!.location !== backend.location) {
    throw new ToolError('The workspace of this session is gone, because its sandbox has moved. Start a new session.');
  }

  const bound: SandboxBound = { type: 'sandbox.bound', name: sandbox!.name, workspace: await backend.create() };
  // An append can commit and still reject, so only the log can say whose workspace it holds.
  const [appending] = await Promise.allSettled([
    journal.commit((state) => (state.sandbox!.workspace === undefined ? [bound] : undefined)),
  ]);
  await journal.refresh();
  const { workspace } = journal.state.sandbox!;
  if (canonicalJson(workspace) !== canonicalJson(bound.workspace)) {
    await backend.destroy(bound.workspace).catch((error: unknown) => services.report(error, { sessionId }));
  }
  if (workspace === undefined && appending.status === 'rejected') throw appending.reason;
  return workspace!;
}
