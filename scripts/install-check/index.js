// Installs Countersign outside the checkout, as a user would, and runs applications against it.
// npm run check:install -- [--all] [app] [install]    The git URL installs the last commit; tarballs, the working tree.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { pack } from '../pack.js';
import { apps } from './apps.js';
import { checkApp, dependenciesOf } from './check-app.js';
import { checkManager, checkScopeSetting } from './check-manager.js';
import { packages, packagesFor } from './entry-points.js';
import { fetchManagers, MANAGERS } from './managers.js';

const MAX_CHECKS_AT_ONCE = 2;

function chooseChecks({ values, positionals: filters }) {
  const ofApps = apps.flatMap((app) =>
    [...app.installs, ...(values.all ? app.moreInstalls : [])].map((install) => ({
      names: [app.name, install, install === 'git' ? 'git' : 'tarballs'],
      manager: install === 'git' ? 'npm' : install,
      run: (setup) => checkApp(app, install, setup),
    })),
  );
  const ofManagers = Object.keys(MANAGERS).map((manager) => ({
    names: ['managers', manager, 'tarballs'],
    manager,
    run: (setup) => checkManager(manager, setup),
  }));
  const chosen = [...ofApps, ...ofManagers].filter(({ names }) => filters.every((filter) => names.includes(filter)));
  if (chosen.length > 0) return chosen;
  throw new Error(`Nothing in scripts/install-check/apps.js matches: ${filters.join(' ')}. Some installs need --all.`);
}

function requireAnAppForEachPackage() {
  const loaded = apps.flatMap((app) => packagesFor(dependenciesOf(app)));
  const missed = packages.filter((manifest) => !loaded.includes(manifest)).map(({ name }) => name);
  if (missed.length === 0) return;
  throw new Error(`No app has the peers of ${missed.join(', ')}. Add one to scripts/install-check/apps.js.`);
}

/** Goes on after a failure, so that one run shows every combination that fails. */
async function runEach(tasks) {
  const failures = [];
  // The workers share one iterator, so each task runs once.
  const queue = tasks.values();
  const work = async () => {
    for (const task of queue) await task().catch((error) => failures.push(error.message));
  };
  await Promise.all(Array.from({ length: MAX_CHECKS_AT_ONCE }, work));
  if (failures.length > 0) throw new Error(failures.join('\n'));
}

const checks = chooseChecks(parseArgs({ options: { all: { type: 'boolean' } }, allowPositionals: true }));
requireAnAppForEachPackage();
const scratch = mkdtempSync(join(tmpdir(), 'countersign-install-'));
try {
  const tarballs = pack(join(scratch, 'tarballs'));
  const names = [...new Set(checks.map(({ manager }) => manager))];
  const managers = await fetchManagers(names, join(scratch, 'managers'));
  const setupFor = (name) => ({ scratch, tarballs, manager: managers[name] });
  await runEach(names.map((name) => () => checkScopeSetting(name, setupFor(name))));
  await runEach(checks.map((check) => () => check.run(setupFor(check.manager))));
  rmSync(scratch, { recursive: true, force: true });
} catch (error) {
  console.error(`${error.message}\nThe applications are kept in ${scratch}.`);
  process.exitCode = 1;
}
