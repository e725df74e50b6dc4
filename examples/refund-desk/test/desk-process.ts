import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterEach, beforeEach } from '@jest/globals';

export interface Outcome {
  readonly code: number | null;
  readonly output: string;
}

interface Options {
  readonly env?: Record<string, string>;
  /** Keys to type, one entry for each prompt. */
  readonly answers?: readonly string[];
}

const MAIN = 'examples/refund-desk/dist/esm/main.js';
const PROMPT = /eject\? |amount: |\(optional\): /g;

// The starts of one test share a database, and no others do.
let folder: string;
beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), 'countersign-desk-'))));
afterEach(() => rmSync(folder, { recursive: true }));

async function run(command: string, args: string[], { env, answers = [] }: Options): Promise<Outcome> {
  const child = spawn(command, args, {
    cwd: fileURLToPath(new URL('../../..', import.meta.url)),
    // Nothing else is inherited, so that a developer's own key or base URL is never used.
    env: {
      PATH: process.env.PATH,
      HOME: process.env.HOME,
      npm_config_update_notifier: 'false',
      COUNTERSIGN_DB: join(folder, 'data', 'desk.db'),
      ...env,
    },
    timeout: 100_000,
  });
  let output = '';
  let answered = 0;
  const collect = (text: string): void => {
    output += text;
    if (answered < Math.min(answers.length, output.match(PROMPT)?.length ?? 0)) child.stdin.write(answers[answered++]!);
  };
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', collect);
  const [code] = (await once(child, 'close')) as [number | null];
  return { code, output };
}

export const npmStart = (env?: Options['env']): Promise<Outcome> => run('npm', ['start'], { env });

/** The built program alone, which spares each test the check of the install and the build. */
export const desk = (env?: Options['env'], ...args: string[]): Promise<Outcome> =>
  run(process.execPath, [MAIN, ...args], { env });

/** Under a real pseudo-terminal, from util-linux's `script`. */
export const deskOnTerminal = (...answers: string[]): Promise<Outcome> =>
  run('script', ['--quiet', '--return', '--command', `node ${MAIN}`, '/dev/null'], { answers });
