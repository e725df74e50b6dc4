import assert from 'node:assert/strict';
import type { JsonValue, SandboxBackend } from '@countersign/core';
import { commandCases } from './command-cases.js';
import { fileCases } from './file-cases.js';
import { refusal, same, testWorkspaceOf, type Cases } from './test-workspace.js';

export interface ConformanceCase {
  readonly name: string;
  /** Rejects if the backend breaks the promise that the case is named for. */
  readonly run: () => Promise<void>;
}

const workspaceCases: Cases = {
  async 'finds a workspace from its JSON in another backend'({ write, workspace, another }) {
    await write('kept', 'still here');
    const logged = JSON.parse(JSON.stringify(workspace)) as JsonValue;
    same(await (await another()).dispatch(logged, { type: 'files.read', path: 'kept' }), { data: 'still here' });
  },

  async 'keeps workspaces apart'({ write, backend }) {
    await write('mine', 'x');
    const other = await backend.create();
    try {
      same(await backend.dispatch(other, { type: 'files.exists', path: 'mine' }), { exists: false });
    } finally {
      await backend.destroy(other);
    }
  },

  async 'says that a destroyed workspace is gone, and does not make it again'({ backend, workspace, ...test }) {
    await backend.destroy(workspace);
    assert.match(await refusal(test.write('a', 'x')), /gone/);
    assert.match(await refusal(test.sh('true')), /gone/);
    assert.match(await refusal((await test.another()).dispatch(workspace, { type: 'files.list' })), /gone/);
    await backend.destroy(workspace);
  },
};

/**
 * What tools need of a sandbox, as cases for any test runner. Each makes a workspace, and destroys it.
 * `createBackend` may be called twice in a case, and each backend must find the other's workspaces.
 */
export function sandboxConformance(createBackend: () => SandboxBackend | Promise<SandboxBackend>): ConformanceCase[] {
  return Object.entries({ ...fileCases, ...commandCases, ...workspaceCases }).map(([name, check]) => ({
    name,
    async run() {
      const backend = await createBackend();
      const workspace = await backend.create();
      try {
        await check(testWorkspaceOf(backend, workspace, async () => createBackend()));
      } finally {
        await backend.destroy(workspace);
      }
    },
  }));
}
