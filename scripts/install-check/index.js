// Installs Countersign outside the checkout, as a user would, and runs applications against it.
// npm run check:install -- [app or source]...    The git URL installs the last commit; tarballs, the working tree.
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { node, npm, run } from '../commands.js';
import { pack } from '../pack.js';
import { readJson, root, workspacesIn } from '../workspaces.js';
import { apps } from './apps.js';

const scratch = mkdtempSync(join(tmpdir(), 'countersign-install-'));
const packages = workspacesIn('packages').map(({ manifest }) => manifest);
const loaded = new Set();
let tarballs;

const SOURCES = {
  tarballs: {
    specs: () => (tarballs ??= pack(join(scratch, 'tarballs'))),
    licensed: packages.map(({ name }) => name),
  },
  git: {
    specs: () => [`git+${pathToFileURL(root)}#${run('git', ['rev-parse', 'HEAD'], { cwd: root }).trim()}`],
    licensed: ['countersign'],
  },
};

// A Node that can require ES modules never reaches the CommonJS build, so that is also run with the ability off.
const NO_REQUIRE_ESM = process.features.require_module ? [['--no-experimental-require-module']] : [];

const RUNNERS = {
  tsc(cwd, programs, type) {
    node([join(cwd, '../node_modules/typescript/bin/tsc')], { cwd });
    for (const flags of type === 'commonjs' ? [[], ...NO_REQUIRE_ESM] : [[]]) {
      for (const program of programs) node([...flags, `dist/${program}.js`], { cwd, timeout: 60_000 });
    }
  },
  tsx(cwd, programs) {
    for (const program of programs) node(['--import', 'tsx', `src/${program}.ts`], { cwd, timeout: 60_000 });
  },
  // As Nest's starter runs it: no flags, and no --forceExit, so a worker that outlives its app fails the step.
  jest(cwd, [entryPoints, ...specs]) {
    writeFileSync(join(cwd, `src/${entryPoints}.spec.ts`), `it('loads', () => void require('./${entryPoints}'));`);
    const files = [`${entryPoints}.spec`, ...specs].map((spec) => `src/${spec}.ts`);
    const jest = join(cwd, '../node_modules/jest/bin/jest.js');
    node([jest, '--runInBand', '--runTestsByPath', ...files], { cwd, timeout: 120_000 });
  },
};

const writeJson = (path, value) => writeFileSync(path, JSON.stringify(value, null, 2));
const templateOf = (app) => join(root, 'scripts/install-check/apps', app.folder);

function step(name, work) {
  const started = Date.now();
  try {
    work();
  } catch (cause) {
    throw new Error(`failed: ${name}\n${cause.message}`, { cause });
  }
  console.log(`ok: ${name} (${((Date.now() - started) / 1000).toFixed(1)} s)`);
}

function install(app, source, cwd) {
  const { dependencies } = readJson(templateOf(app), 'package.json');
  mkdirSync(cwd);
  writeJson(join(cwd, 'package.json'), { private: true, dependencies: { ...dependencies, ...app.dependencies } });
  // npm 12 refuses git dependencies unless told; older versions ignore the variable.
  const env = { ...process.env, npm_config_allow_git: 'all' };
  npm(['install', '--no-audit', '--no-fund', '--prefer-offline', ...SOURCES[source].specs()], { cwd, env });
  const unlicensed = SOURCES[source].licensed.filter((name) => !existsSync(join(cwd, 'node_modules', name, 'LICENSE')));
  if (unlicensed.length > 0) throw new Error(`No LICENSE in ${unlicensed.join(', ')}.`);
}

// A plug-in is checked only in an application that lists its framework. Elsewhere the framework is absent, or is the
// newest version, which npm adds as a peer and which may not load as CommonJS.
const FRAMEWORKS = { '@countersign/nestjs': '@nestjs/core' };

/** A program that imports every entry point of every package whose peers the application has. */
function entryPointsProgram(installation) {
  const isInstalled = (name) => existsSync(join(installation, 'node_modules', name));
  const { dependencies } = readJson(installation, 'package.json');
  const usable = packages.filter(({ name, peerDependencies = {}, peerDependenciesMeta = {} }) => {
    const required = Object.keys(peerDependencies).filter((peer) => !peerDependenciesMeta[peer]?.optional);
    return required.every(isInstalled) && (!FRAMEWORKS[name] || FRAMEWORKS[name] in dependencies);
  });
  for (const { name } of usable) loaded.add(name);
  const entries = usable.flatMap(({ name, exports = {} }) =>
    Object.keys(exports).flatMap((path) => (path.endsWith('.json') ? [] : [name + path.slice(1)])),
  );
  const lines = entries.flatMap((entry, i) => [
    `import * as entry${i} from '${entry}';`,
    `if (Object.keys(entry${i}).length === 0) throw new Error('${entry} exports nothing.');`,
  ]);
  return lines.join('\n');
}

function check(app, source) {
  const installation = join(scratch, `${app.name}-${source}`);
  step(`${app.name}, from ${source}: install`, () => install(app, source, installation));
  step(`${app.name}, from ${source}: countersign --help`, () =>
    run(join(installation, 'node_modules/.bin/countersign'), ['--help'], { cwd: installation, timeout: 60_000 }),
  );
  for (const type of app.types) {
    const cwd = join(installation, type);
    cpSync(templateOf(app), cwd, { recursive: true });
    writeJson(join(cwd, 'package.json'), { private: true, type });
    writeFileSync(join(cwd, 'src/entry-points.ts'), entryPointsProgram(installation));
    for (const [runner, programs] of Object.entries(app.programs)) {
      const work = () => RUNNERS[runner](cwd, ['entry-points', ...programs], type);
      step(`${app.name}, from ${source}: ${type} under ${runner}`, work);
    }
  }
}

try {
  const filters = process.argv.slice(2);
  const chosen = apps
    .flatMap((app) => app.sources.map((source) => [app, source]))
    .filter(([app, source]) => filters.every((filter) => filter === app.name || filter === source));
  if (chosen.length === 0) throw new Error(`No app in scripts/install-check/apps.js matches: ${filters.join(' ')}.`);
  for (const [app, source] of chosen) check(app, source);
  const missed = packages.map(({ name }) => name).filter((name) => !loaded.has(name));
  if (filters.length === 0 && missed.length > 0) {
    throw new Error(`No app has the peers of ${missed.join(', ')}. Add one to scripts/install-check/apps.js.`);
  }
  rmSync(scratch, { recursive: true, force: true });
} catch (error) {
  console.error(`${error.message}\nThe applications are kept in ${scratch}.`);
  process.exitCode = 1;
}
