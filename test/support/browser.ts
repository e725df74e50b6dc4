import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, it } from '@jest/globals';
import { chromium, type Browser } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const MISSING = `No browser was found: put one of ${NAMES.join(', ')} on PATH.`;
const OFFLINE = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
const executablePath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(isExecutable);

export async function launchBrowser(): Promise<Browser> {
  if (!executablePath) throw new Error(MISSING);
  return chromium.launch({ executablePath, headless: true, args: OFFLINE });
}

/** `describe`, for tests that need a browser. Without one they are skipped, or fail under COUNTERSIGN_REQUIRE_BROWSER=1. */
export function describeBrowser(name: string, body: () => void): void {
  if (executablePath) return describe(name, body);
  if (process.env.COUNTERSIGN_REQUIRE_BROWSER === '1') {
    return describe(name, () => {
      it('has a browser', () => Promise.reject(new Error(MISSING)));
    });
  }
  // Jest drops the console output of a file whose tests are all skipped.
  process.stderr.write(`Skipped "${name}". ${MISSING}\n`);
  describe.skip(name, body);
}
