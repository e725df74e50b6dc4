import assert from 'node:assert/strict';
import { appendFileSync, mkdtempSync } from 'node:fs';
import { basename, join } from 'node:path';
import { startEmptyRegistry } from './empty-registry.js';
import { Project } from './project.js';
import { run, step } from './run.js';

/** Shows that the empty registry would hear of a request, since its silence is what every install asserts. */
export async function checkScopeSetting(name, { scratch, manager }) {
  await step(`${name}: a request for the scope reaches the empty registry`, async () => {
    // Should the setting have no effect, the request must still not leave this machine.
    const { url: registry } = await startEmptyRegistry();
    const project = await Project.create(join(scratch, `scope-${name}`), { ...manager, registry });
    await assert.rejects(project.add(['@countersign/core']));
    assert.deepEqual([...new Set(project.scopeRegistry.requests)], ['/@countersign/core']);
  });
}

/** Installs two packages, one of which needs the other. Then installs them from the lockfile, and upgrades them. */
export async function checkManager(name, { scratch, manager, tarballs }) {
  const [core, loop] = ['core', 'loop'].map((part) => tarballs.find((path) => path.includes(`countersign-${part}-`)));
  const project = await Project.create(join(scratch, `two-packages-${name}`), manager);
  project.write('main.mjs', "import '@countersign/loop';");
  await step(`${name}: install, and again from the lockfile`, async () => {
    await project.add(project.vendor([core, loop]));
    await project.restore();
    assert.equal(await project.node(['main.mjs']), '');
  });
  await step(`${name}: upgrade`, async () => {
    const newer = await withLine(core, "console.log('newer');", mkdtempSync(join(scratch, 'newer-')));
    if (manager.keepsOldTarballs) await project.uninstall(['@countersign/core', '@countersign/loop']);
    await project.add(project.vendor([newer, loop], 'vendor/newer'));
    project.remove(...[core, loop].map((tarball) => `vendor/${basename(tarball)}`));
    assert.equal(await project.node(['main.mjs']), 'newer\n');
    await project.restore();
    assert.equal(await project.node(['main.mjs']), 'newer\n');
  });
}

/** A later commit's tarball: the same name and version, and other contents. */
async function withLine(tarball, line, cwd) {
  await run(['tar', '-xzf', tarball], { cwd });
  appendFileSync(join(cwd, 'package/dist/esm/index.js'), line);
  await run(['tar', '-czf', basename(tarball), 'package'], { cwd });
  return join(cwd, basename(tarball));
}
