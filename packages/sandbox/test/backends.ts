import { spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, describe } from '@jest/globals';
import type { JsonValue, SandboxBackend } from '@countersign/core';
import { bubblewrapSandbox, localSandbox } from '@countersign/sandbox';
import { testWorkspaceOf } from '../src/conformance/test-workspace.js';

const hasBubblewrap = spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']).status === 0;

export const describeBubblewrap =
  hasBubblewrap || process.env.COUNTERSIGN_REQUIRE_BUBBLEWRAP === '1' ? describe : describe.skip;

export function describeBoth(suite: (sandbox: typeof localSandbox) => void): void {
  describe('localSandbox', () => suite(localSandbox));
  describeBubblewrap('bubblewrapSandbox', () => suite(bubblewrapSandbox));
}

/** A folder that is removed after the current test. */
export function scratch(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'sandbox-test-')));
  cleanups.push(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A backend whose workspaces are listed, and destroyed after the current test. */
export function tracked(backend: SandboxBackend) {
  const made: JsonValue[] = [];
  const create = async () => {
    const workspace = await backend.create();
    made.push(workspace);
    cleanups.push(() => backend.destroy(workspace));
    return workspace;
  };
  return { ...backend, create, made };
}

export async function open(backend: SandboxBackend) {
  return testWorkspaceOf(backend, await tracked(backend).create(), async () => backend);
}

export async function until(holds: () => unknown): Promise<void> {
  while (!(await holds())) await sleep(20);
}

const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});
