import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { startPostgres } from '../../bench/postgres.js';
import { readJson, root } from '../workspaces.js';
import { entryPointsProgram, packages, packagesFor } from './entry-points.js';
import { Project } from './project.js';
import { run, step } from './run.js';
import { RUNNERS } from './runners.js';

const templateOf = (app) => join(root, 'scripts/install-check/apps', app.folder);

export const dependenciesOf = (app) => ({
  ...readJson(templateOf(app), 'package.json').dependencies,
  ...app.dependencies,
});

/** Installs Countersign into one of apps.js, in the way that `install` names, and runs its programs. */
export async function checkApp(app, install, { scratch, manager, tarballs }) {
  const name = `${app.name}, ${install}`;
  const queue = app.hasQueue ? await startQueue(name) : {};
  if (!queue) return;
  try {
    const options = { dependencies: dependenciesOf(app), node: queue.node };
    const project = await Project.create(join(scratch, `${app.name}-${install}`), manager, options);
    await step(`${name}: install`, () => (install === 'git' ? addFromGit(project) : addTarballs(project, tarballs)));
    await step(`${name}: countersign --help`, () => project.bin('countersign', ['--help']));
    for (const type of app.types) {
      writeSources(project, app, type);
      for (const [runner, programs] of Object.entries(app.programs)) {
        const settings = { ...app, type, env: queue.env };
        await step(`${name}: ${type} under ${runner}`, () => RUNNERS[runner](project, programs, settings));
      }
    }
  } finally {
    await queue.stop?.();
  }
}

/** Gives nothing where Node.js 22 or PostgreSQL is missing, except in CI. */
async function startQueue(name) {
  const node = parseInt(process.versions.node) >= 22 ? process.execPath : process.env.COUNTERSIGN_NODE22;
  const postgres = node && (await startPostgres());
  if (postgres) return { node, env: { DATABASE_URL: postgres.url }, stop: postgres.stop };
  const reason = `${name} needs ${node ? 'PostgreSQL' : 'Node.js 22. Set COUNTERSIGN_NODE22 to its path'}.`;
  if (process.env.COUNTERSIGN_REQUIRE_POSTGRES === '1') throw new Error(`failed: ${reason}`);
  console.log(`skipped: ${reason}`);
}

async function addFromGit(project) {
  const commit = (await run(['git', 'rev-parse', 'HEAD'], { cwd: root })).trim();
  await project.add([`git+${pathToFileURL(root)}#${commit}`]);
  requireLicences(project, [{ name: 'countersign' }]);
}

async function addTarballs(project, tarballs) {
  await project.add(project.vendor(tarballs));
  if (project.manager.hasNodeModules) requireLicences(project, packages);
}

function requireLicences({ folder }, manifests) {
  const unlicensed = manifests.filter(({ name }) => !existsSync(join(folder, 'node_modules', name, 'LICENSE')));
  if (unlicensed.length > 0) throw new Error(`No LICENSE in ${unlicensed.map(({ name }) => name).join(', ')}.`);
}

function writeSources(project, app, type) {
  const template = templateOf(app);
  project.remove('dist', 'src');
  cpSync(template, project.folder, { recursive: true, filter: (file) => file !== join(template, 'package.json') });
  project.writeJson('package.json', { ...project.readJson('package.json'), type });
  project.write('src/entry-points.ts', entryPointsProgram(packagesFor(dependenciesOf(app))));
  // The folder's other programs may be for a framework that this application does not have.
  const programs = Object.values(app.programs).flat();
  project.writeJson('tsconfig.json', {
    compilerOptions: { ...readJson(template, 'tsconfig.json').compilerOptions, ...app.compilerOptions },
    files: programs.filter((program) => !program.endsWith('.spec')).map((program) => `src/${program}.ts`),
  });
}
