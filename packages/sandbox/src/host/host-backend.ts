import { resolve } from 'node:path';
import type { CommandResult, SandboxBackend, SandboxOperation } from '@countersign/core';
import { canonicalJson } from '@countersign/core/internal';
import { checkOperation } from '../check-operation.js';
import { DEFAULT_COMMAND_MS, DEFAULT_MAX_FILE_BYTES, DEFAULT_MAX_OUTPUT_BYTES } from '../shared-options.js';
import { workspaceTools } from '../workspace-tools.js';
import { fileExists, findDirectory, listFiles, readFile, writeFile } from './files.js';
import type { HostSandboxOptions } from './options.js';
import { runProcess, SUPERVISOR, type Launch } from './run-process.js';
import { givenWorkspace, goneError, temporaryWorkspaces } from './workspaces.js';

/** All that differs between the backends whose workspace is a folder of this machine. */
interface Launcher {
  readonly approval: 'always' | 'never';
  /** Where commands see the workspace. */
  seenAt(root: string): string;
  /** `cwd` is relative to the workspace. */
  launch(root: string, cwd: string, argv: readonly [string, ...string[]]): Launch;
  /** Throws if commands cannot run here. */
  check(): Promise<void>;
}

type RunOperation = Extract<SandboxOperation, { type: 'commands.run' | 'code.run' }>;

// Each reads all of its program from stdin before it starts: an argument has a size limit, and shows in `ps`.
const INTERPRETERS = {
  javascript: ['node', '-'],
  python: ['python3', '-u', '-'],
  shell: ['/bin/sh', '-c', 'eval "$(command -p cat)"'],
} as const;

export function hostBackend(launcher: Launcher, options: HostSandboxOptions): SandboxBackend {
  const {
    approval = launcher.approval,
    maxOutputBytes = DEFAULT_MAX_OUTPUT_BYTES,
    maxFileBytes = DEFAULT_MAX_FILE_BYTES,
  } = options;
  const running = new Map<AbortController, { key: string; ended: Promise<unknown> }>();

  async function run(root: string, operation: RunOperation, signal?: AbortSignal): Promise<CommandResult> {
    const [language, source, cwd = '.'] =
      operation.type === 'code.run'
        ? [operation.language, operation.code]
        : (['shell', operation.command, operation.cwd] as const);
    const relative = await findDirectory({ root, seenAt: launcher.seenAt(root) }, cwd);
    const { timeoutMs = DEFAULT_COMMAND_MS } = operation;
    const launch = launcher.launch(root, relative, [...SUPERVISOR, ...INTERPRETERS[language]]);
    return runProcess(launch, source, { timeoutMs, maxOutputBytes, signal });
  }

  // By a command, because Node's recursive removal can be raced into following a link, and a sandboxed one cannot.
  async function empty(root: string): Promise<void> {
    const command =
      'PATH=/usr/bin:/bin; find . -xdev -type d ! -perm -700 -exec chmod u+rwx {} ";"; find . -xdev -mindepth 1 -delete';
    await run(root, { type: 'commands.run', command, timeoutMs: 300_000 });
  }

  const temporary = temporaryWorkspaces(empty);
  const workspaces = options.root === undefined ? temporary : givenWorkspace(resolve(options.root), temporary);

  async function perform(root: string | undefined, operation: SandboxOperation, signal: AbortSignal) {
    signal.throwIfAborted();
    if (root === undefined) throw goneError();
    const folder = { root, seenAt: launcher.seenAt(root) };
    switch (operation.type) {
      case 'files.read':
        return readFile(folder, operation, maxFileBytes);
      case 'files.write':
        return writeFile(folder, operation, maxFileBytes);
      case 'files.list':
        return listFiles(folder, operation);
      case 'files.exists':
        return fileExists(folder, operation);
      default:
        return run(root, operation, signal);
    }
  }

  return {
    tools: workspaceTools({ approval }),
    ...(options.root !== undefined && { location: resolve(options.root) }),
    async create() {
      await launcher.check();
      return workspaces.create();
    },
    async dispatch(workspace, operation, signal) {
      checkOperation(operation);
      signal?.throwIfAborted();
      const controller = new AbortController();
      const abort = (): void => controller.abort(signal?.reason);
      signal?.addEventListener('abort', abort);
      const result = workspaces.find(workspace).then((root) => perform(root, operation, controller.signal));
      running.set(controller, { key: canonicalJson(workspace), ended: result.catch(() => {}) });
      try {
        return await result;
      } finally {
        running.delete(controller);
        signal?.removeEventListener('abort', abort);
      }
    },
    async destroy(workspace) {
      const inFlight = [...running].filter(([, { key }]) => key === canonicalJson(workspace));
      await Promise.all(inFlight.map(([controller, { ended }]) => (controller.abort(goneError()), ended)));
      await workspaces.release(workspace);
    },
  };
}
