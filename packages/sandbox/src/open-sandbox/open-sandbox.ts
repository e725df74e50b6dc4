import {
  CountersignError,
  type JsonValue,
  type SandboxBackend,
  type SandboxOperation,
  type SandboxResults,
} from '@countersign/core';
import { checkOptions } from '@countersign/core/internal';
import { checkOperation } from '../check-operation.js';
import { DEFAULT_MAX_FILE_BYTES, DEFAULT_MAX_OUTPUT_BYTES } from '../shared-options.js';
import { workspaceTools } from '../workspace-tools.js';
import { runJob } from './commands.js';
import { fileExists, listFiles, readFile, writeFile } from './files.js';
import { OPEN_SANDBOX_RULES, type OpenSandboxOptions } from './options.js';
import { decodeField, runScript, type Remote } from './script.js';
import { createSandbox, findSandbox, goneError, removeSandbox } from './server.js';

type Handlers = {
  readonly [Type in SandboxOperation['type']]: (
    remote: Remote,
    operation: Extract<SandboxOperation, { type: Type }>,
    signal?: AbortSignal,
  ) => Promise<SandboxResults[Type]>;
};

const HANDLERS: Handlers = {
  'files.read': readFile,
  'files.write': writeFile,
  'files.list': listFiles,
  'files.exists': fileExists,
  'commands.run': (remote, { command, cwd, timeoutMs }, signal) =>
    runJob(remote, { language: 'shell', code: command, cwd, timeoutMs }, signal),
  'code.run': (remote, { language, code, timeoutMs }, signal) => runJob(remote, { language, code, timeoutMs }, signal),
};

// Tries the GNU options that the other scripts rely on, so that a wrong image fails before any call.
const PREPARE = `
set -e
home=$(realpath -m -- "$(mktemp -d)")
mkdir "$home/workspace"
timeout --verbose 10 stdbuf -o0 find "$home" -printf ''
printf %s "$home" | base64
`;

/** Gives each session a container on an OpenSandbox server. Needs the package `@alibaba-group/opensandbox`. */
export function openSandbox(options: OpenSandboxOptions): SandboxBackend {
  checkOptions('openSandbox', options, OPEN_SANDBOX_RULES, { code: 'invalid_setup' });
  const { maxOutputBytes = DEFAULT_MAX_OUTPUT_BYTES, maxFileBytes = DEFAULT_MAX_FILE_BYTES } = options;
  // Even with no host allowed, a server in its default egress mode filters only DNS, and the SDK does not give the mode.
  const { approval = 'always' } = options;
  return {
    tools: workspaceTools({ approval }),

    async create() {
      const sandbox = await createSandbox(options);
      try {
        const [home] = await runScript(sandbox, PREPARE);
        return { sandboxId: sandbox.id, home: decodeField(home) };
      } catch (cause) {
        // If this fails too, the sandbox's lifetime ends it.
        await sandbox.kill().catch(() => undefined);
        const message = `openSandbox: could not make a workspace in the image "${options.image}". Use one with sh, GNU coreutils, findutils and a writable temporary folder.`;
        throw new CountersignError('invalid_setup', message, { cause });
      } finally {
        await sandbox.close();
      }
    },

    async dispatch(workspace, operation, signal) {
      checkOperation(operation);
      signal?.throwIfAborted();
      const found = readWorkspace(workspace);
      if (!found) throw goneError();
      const sandbox = await findSandbox(options, found.sandboxId);
      try {
        return await HANDLERS[operation.type](
          { sandbox, home: found.home, maxOutputBytes, maxFileBytes },
          operation as never,
          signal,
        );
      } finally {
        await sandbox.close();
      }
    },

    async destroy(workspace) {
      const found = readWorkspace(workspace);
      if (found) await removeSandbox(options, found.sandboxId);
    },
  };
}

/** The log may hold the workspace of another kind of backend that once had this one's name. */
function readWorkspace(workspace: JsonValue): { sandboxId: string; home: string } | undefined {
  const { sandboxId, home } = (workspace ?? {}) as Record<string, unknown>;
  return typeof sandboxId === 'string' && typeof home === 'string' ? { sandboxId, home } : undefined;
}
