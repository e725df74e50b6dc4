import { spawnSync } from 'node:child_process';
import { describe } from '@jest/globals';
import { bubblewrapSandbox, localSandbox } from '@countersign/sandbox';

const hasBubblewrap = spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']).status === 0;

export const describeBubblewrap =
  hasBubblewrap || process.env.COUNTERSIGN_REQUIRE_BUBBLEWRAP === '1' ? describe : describe.skip;

export function describeBoth(suite: (sandbox: typeof localSandbox) => void): void {
  describe('localSandbox', () => suite(localSandbox));
  describeBubblewrap('bubblewrapSandbox', () => suite(bubblewrapSandbox));
}
