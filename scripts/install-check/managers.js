// The package managers, and how to run each in a project.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './run.js';

const npmrc = ({ registry, scopeRegistry }) => `registry=${registry}\n@countersign:registry=${scopeRegistry}\n`;

const yarn4 = (nodeLinker) => ({
  program: { spec: '@yarnpkg/cli-dist@4', bin: '@yarnpkg/cli-dist/bin/yarn.js' },
  // JSON is YAML.
  files: ({ registry, scopeRegistry, cache }) => ({
    '.yarnrc.yml': JSON.stringify({
      nodeLinker,
      enableTelemetry: false,
      globalFolder: cache,
      npmRegistryServer: registry,
      npmScopes: { countersign: { npmRegistryServer: scopeRegistry } },
      unsafeHttpWhitelist: ['127.0.0.1', new URL(registry).hostname],
    }),
  }),
  add: ['add'],
  restore: ['install', '--immutable'],
  hasNodeModules: nodeLinker !== 'pnp',
});

/**
 * - `program`: its makers' npm package, and the script in it. npm is the one on this machine.
 * - `files`: a project's settings. Every request for `@countersign/*` goes to `scopeRegistry`.
 * - `add`, `restore`: the arguments that add packages, and those that install exactly what the lockfile has.
 * - `keepsOldTarballs`: it takes a new tarball of the same version for the old one, unless that is removed first.
 */
export const MANAGERS = {
  npm: {
    // npm 12 refuses git dependencies unless told; older versions ignore the setting.
    files: (settings) => ({ '.npmrc': `${npmrc(settings)}allow-git=all\naudit=false\nfund=false\n` }),
    add: ['install', '--prefer-offline'],
    restore: ['ci', '--prefer-offline'],
    hasNodeModules: true,
  },
  pnpm: {
    program: { spec: 'pnpm@10', bin: 'pnpm/bin/pnpm.cjs' },
    files: (settings) => ({
      '.npmrc': `${npmrc(settings)}store-dir=${settings.cache}/store\ncache-dir=${settings.cache}/cache\n`,
    }),
    // pnpm only warns of a peer outside our range, which would hide a range that is too narrow.
    add: ['add', '--prefer-offline', '--strict-peer-dependencies'],
    restore: ['install', '--frozen-lockfile'],
    hasNodeModules: true,
  },
  'yarn-1': {
    program: { spec: 'yarn@1.22', bin: 'yarn/bin/yarn.js' },
    files: (settings) => ({
      '.npmrc': npmrc(settings),
      '.yarnrc': [
        `registry "${settings.registry}"`,
        `cache-folder "${settings.cache}"`,
        'disable-self-update-check true',
        // Two installs at once would spoil the cache.
        `--mutex "file:${settings.cache}.lock"`,
      ].join('\n'),
    }),
    add: ['add'],
    restore: ['install', '--frozen-lockfile'],
    keepsOldTarballs: true,
    hasNodeModules: true,
  },
  'yarn-4': yarn4('node-modules'),
  'yarn-4-pnp': yarn4('pnp'),
};

/** Installs the named managers in `folder`, and gives each with its command and a cache of its own. */
export async function fetchManagers(names, folder) {
  const npmCli = process.env.npm_execpath;
  const npm = npmCli?.endsWith('npm-cli.js') ? [process.execPath, npmCli] : ['npm'];
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), '{}');
  const specs = new Set(names.flatMap((name) => MANAGERS[name].program?.spec ?? []));
  const flags = ['--ignore-scripts', '--no-bin-links', '--no-audit', '--no-fund', '--prefer-offline'];
  await run([...npm, 'install', ...flags, ...specs], { cwd: folder });
  const registry = (await run([...npm, 'config', 'get', 'registry'], { cwd: folder })).trim();
  const fetched = names.map((name) => {
    const { program } = MANAGERS[name];
    const command = program ? [process.execPath, join(folder, 'node_modules', program.bin)] : npm;
    return [name, { ...MANAGERS[name], command, registry, cache: join(folder, `${name}-cache`) }];
  });
  return Object.fromEntries(fetched);
}
