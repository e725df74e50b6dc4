import { spawnSync } from 'node:child_process';

/** Runs a program to its end and returns its output. Throws, with that output, when it fails. */
export function run(command, args, options = {}) {
  const { status, signal, error, stdout, stderr } = spawnSync(command, args, { encoding: 'utf8', ...options });
  if (status === 0) return stdout;
  const outcome = error?.message ?? signal ?? `exit code ${status}`;
  throw new Error(`${[command, ...args].join(' ')} failed (${outcome}).\n${stdout ?? ''}${stderr ?? ''}`);
}

export const node = (args, options) => run(process.execPath, args, options);

/** Prefers the npm that started this script, which Windows can run without a shell. */
export function npm(args, options) {
  const cli = process.env.npm_execpath;
  return cli?.endsWith('npm-cli.js') ? node([cli, ...args], options) : run('npm', args, options);
}
