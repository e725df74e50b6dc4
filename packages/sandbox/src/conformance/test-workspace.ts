import assert from 'node:assert/strict';
import {
  ToolError,
  type CommandResult,
  type JsonValue,
  type SandboxBackend,
  type SandboxOperation,
  type SandboxResults,
} from '@countersign/core';

/** A new workspace, and short ways to use it. */
export interface TestWorkspace {
  readonly backend: SandboxBackend;
  readonly workspace: JsonValue;
  /** A second backend with the same settings, as another process would have. */
  another(): Promise<SandboxBackend>;
  send<Operation extends SandboxOperation>(
    operation: Operation,
    signal?: AbortSignal,
  ): Promise<SandboxResults[Operation['type']]>;
  sh(command: string, timeoutMs?: number): Promise<CommandResult>;
  read(path: string): Promise<string>;
  write(path: string, data: string): Promise<unknown>;
  exists(path: string): Promise<boolean>;
}

export type Cases = Record<string, (test: TestWorkspace) => Promise<void>>;

export function testWorkspaceOf(
  backend: SandboxBackend,
  workspace: JsonValue,
  another: TestWorkspace['another'],
): TestWorkspace {
  const send: TestWorkspace['send'] = async (operation, signal) =>
    (await backend.dispatch(workspace, operation, signal)) as never;
  return {
    backend,
    workspace,
    another,
    send,
    sh: (command, timeoutMs) => send({ type: 'commands.run', command, ...(timeoutMs && { timeoutMs }) }),
    read: async (path) => (await send({ type: 'files.read', path })).data,
    write: (path, data) => send({ type: 'files.write', path, data }),
    exists: async (path) => (await send({ type: 'files.exists', path })).exists,
  };
}

/** Gives the message of the `ToolError` that `work` must reject with. */
export async function refusal(work: Promise<unknown>): Promise<string> {
  const error = await work.then(
    (result) => assert.fail(`Expected a ToolError, and got ${JSON.stringify(result).slice(0, 200)}.`),
    (thrown: unknown) => thrown,
  );
  assert.ok(error instanceof ToolError, `Expected a ToolError, and got ${String(error)}.`);
  return error.message;
}

/** Compares as JSON, since a test runner may load the backend in another realm. */
export function same(actual: unknown, expected: unknown): void {
  assert.deepEqual(JSON.parse(JSON.stringify(actual)), JSON.parse(JSON.stringify(expected)));
}
