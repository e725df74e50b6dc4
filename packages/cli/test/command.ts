import { spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll } from '@jest/globals';

export const BIN = fileURLToPath(new URL('../bin/countersign.js', import.meta.url));
export const appAt = (name: string) => fileURLToPath(new URL(`apps/${name}`, import.meta.url));

export const clerk = ['--as', 'clerk', '--role', 'staff', '--tenant', 'north'];
export const manager = ['--as', 'boss', '--role', 'manager', '--tenant', 'north'];

/** Clears the screen, forges a line, turns the text round, and hides a letter in a tag. */
export const HOSTILE = 'a\u001b[2J\nStatus  approved\r\u009b1m\u202eb\u200b\u2028\u{e0041}\ufe0f\u007f\u0007';
export const rawIn = (text: string) => text.match(/[^\n -~]/gu) ?? [];

const scratch = mkdtempSync(join(tmpdir(), 'countersign-cli-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** The built command, on a database and a ledger of its own. */
export function desk(extraEnv: Record<string, string> = {}) {
  const folder = mkdtempSync(join(scratch, 'desk-'));
  const env = { ...process.env, COUNTERSIGN_APP: appAt('desk.js'), DESK: folder, ...extraEnv };

  function start(...args: string[]) {
    const child = spawn(process.execPath, [BIN, ...args], { env, cwd: folder, timeout: 25_000, killSignal: 'SIGKILL' });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    }
    const ended = new Promise<typeof output & { code: number | null }>((resolve) =>
      child.on('close', (code) => resolve({ ...output, code })),
    );
    return { child, ended };
  }

  const run = (...args: string[]) => start(...args).ended;
  async function json(...args: string[]) {
    const result = await run(...args, '--json');
    return { ...result, value: JSON.parse(result.stdout) };
  }
  const ledger = () => {
    const path = join(folder, 'ledger');
    return existsSync(path) ? readFileSync(path, 'utf8').trim().split('\n') : [];
  };
  return { folder, env, start, run, json, ledger };
}
