import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, isAbsolute, join, posix } from 'node:path';
import { CountersignError, type SandboxBackend } from '@countersign/core';
import { checkOptions, is, type OptionRule, type OptionRules } from '@countersign/core/internal';
import { hostBackend } from './host/host-backend.js';
import { canPinDirectories } from './host/locate.js';
import { HOST_RULES, isPath, type HostSandboxOptions } from './host/options.js';
import { runProcess, SUPERVISOR, type Launch } from './host/run-process.js';

export interface BubblewrapSandboxOptions extends HostSandboxOptions {
  /** Absolute paths of the host that commands may also read, at the same place. */
  readonly readOnlyPaths?: readonly string[];
  /** The absolute path of `bwrap`. By default it is looked for in /usr/bin, /usr/local/bin and /bin. */
  readonly executable?: string;
}

const WORKSPACE = '/workspace';
const NODE = '/run/countersign/node';

// Not all of /usr, since apps are often deployed to /usr/src/app.
const SYSTEM_PATHS = [
  ...['/usr', '/usr/local', ''].flatMap((prefix) =>
    ['bin', 'sbin', 'lib', 'lib32', 'lib64', 'libexec', 'include', 'share'].map((name) => `${prefix}/${name}`),
  ),
  '/etc/alternatives',
  '/etc/ld.so.cache',
];

// No --new-session: the launch has a session of its own with no terminal, and must stay in the group that is ended.
const ISOLATION = ['--unshare-all', '--unshare-user', '--disable-userns', '--cap-drop', 'ALL', '--die-with-parent'];

const ABSOLUTE_PATH: OptionRule = [(value) => isPath(value) && isAbsolute(value), 'an absolute path'];
const RULES: OptionRules<BubblewrapSandboxOptions> = {
  ...HOST_RULES,
  readOnlyPaths: is.listOf(ABSOLUTE_PATH, 'a list of absolute paths'),
  executable: ABSOLUTE_PATH,
};

const failure = (reason: string): Error =>
  new CountersignError(
    'invalid_setup',
    `bubblewrapSandbox cannot isolate commands here, so none runs: ${reason}. It needs Linux, bubblewrap 0.8 or later ` +
      '(apt-get install bubblewrap) and permission to make user namespaces.',
  );

function systemMounts(): string[] {
  const shown = SYSTEM_PATHS.filter((path) => existsSync(path));
  const hidden = [...new Set([process.cwd(), homedir(), tmpdir()].filter(existsSync).map((path) => realpathSync(path)))]
    .filter((path) => shown.some((system) => path.startsWith(`${system}/`)))
    .filter((path, _, all) => !all.some((other) => path.startsWith(`${other}/`)));
  const node = realpathSync(process.execPath);
  const isNodeShown = [shown, hidden].map((paths) => paths.some((path) => node.startsWith(`${path}/`)));
  return [
    ...shown.flatMap((path) =>
      lstatSync(path).isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : ['--ro-bind', path, path],
    ),
    ...hidden.flatMap((path) => ['--tmpfs', path, '--remount-ro', path]),
    // A link where it can be, since some builds find their libraries from where they are.
    ...(isNodeShown[0] && !isNodeShown[1]
      ? ['--symlink', node, NODE]
      : ['--ro-bind', node, NODE, ...librariesOf(node)]),
  ];
}

/** Some builds, such as conda's, load libraries from `../lib`. Only those that this process has loaded are shown. */
function librariesOf(node: string): string[] {
  const folder = join(dirname(node), '../lib');
  if (!existsSync(folder)) return [];
  const loaded = readFileSync('/proc/self/maps', 'utf8');
  return readdirSync(folder)
    .map((name) => ({ path: join(folder, name), inside: join(dirname(NODE), '../lib', name) }))
    .filter(({ path }) => existsSync(path) && loaded.includes(` ${realpathSync(path)}\n`))
    .flatMap(({ path, inside }) => ['--ro-bind', path, inside]);
}

/** Isolation on Linux: commands see the system's programs and the workspace, write only there, and have no network. */
export function bubblewrapSandbox(options: BubblewrapSandboxOptions = {}): SandboxBackend {
  checkOptions('bubblewrapSandbox', options, RULES, { code: 'invalid_setup' });
  const { executable = 'bwrap', readOnlyPaths = [] } = options;
  const env = {
    PATH: `${posix.dirname(NODE)}:/usr/local/bin:/usr/bin:/bin`,
    HOME: WORKSPACE,
    TMPDIR: WORKSPACE,
    LANG: 'C.UTF-8',
    ...options.env,
  };
  const requireLinux = (): void => {
    if (!canPinDirectories()) throw failure('this is not Linux with /proc mounted');
  };
  const isolate = (workspace: readonly string[], argv: readonly string[]): Launch => ({
    argv: [
      executable,
      ...ISOLATION,
      ...['--hostname', 'sandbox'],
      ...systemMounts(),
      ...readOnlyPaths.flatMap((path) => ['--ro-bind', path, path]),
      ...['--proc', '/proc', '--dev', '/dev'],
      ...workspace,
      ...['/proc', '/dev', '/'].flatMap((path) => ['--remount-ro', path]),
      // Not in bwrap's own environment, where a variable such as LD_PRELOAD would act outside the sandbox.
      ...Object.entries(env).flatMap(([name, value]) => ['--setenv', name, value]),
      '--',
      ...argv,
    ],
    cwd: '/',
    env: { PATH: '/usr/bin:/usr/local/bin:/bin' },
    failure,
  });

  let works = false;
  return hostBackend(
    {
      approval: 'never',
      seenAt: () => (requireLinux(), WORKSPACE),
      launch: (root, cwd, argv) => isolate(['--bind', root, WORKSPACE, '--chdir', posix.join(WORKSPACE, cwd)], argv),
      async check() {
        if (works) return;
        requireLinux();
        const trial = isolate([], [...SUPERVISOR, '/bin/sh', '-c', ':']);
        const { exitCode, stderr } = await runProcess(trial, '', { timeoutMs: 30_000, maxOutputBytes: 2000 });
        if (exitCode !== 0) throw failure(stderr.trim() || 'a trial command did not finish');
        works = true;
      },
    },
    options,
  );
}
