import { dirname, join } from 'node:path';
import { CountersignError, type SandboxBackend } from '@countersign/core';
import { checkOptions } from '@countersign/core/internal';
import { hostBackend } from './host/host-backend.js';
import { HOST_RULES, type HostSandboxOptions } from './host/options.js';

export type LocalSandboxOptions = HostSandboxOptions;

/** A folder of this machine. It is not isolation: commands have the app's own rights, so they wait for approval. */
export function localSandbox(options: LocalSandboxOptions = {}): SandboxBackend {
  checkOptions('localSandbox', options, HOST_RULES, { code: 'invalid_setup' });
  const PATH = `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`;
  return hostBackend(
    {
      approval: 'always',
      seenAt: (root) => root,
      launch: (root, cwd, argv) => ({
        argv,
        cwd: join(root, cwd),
        env: { PATH, HOME: root, LANG: 'C.UTF-8', ...options.env },
        failure: (reason) => new Error(`localSandbox could not start a command: ${reason}.`),
      }),
      async check() {
        if (process.platform !== 'win32') return;
        throw new CountersignError('invalid_setup', 'localSandbox needs a POSIX system. Use WSL, or openSandbox.');
      },
    },
    options,
  );
}
