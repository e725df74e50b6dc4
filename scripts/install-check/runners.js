// The ways to run an application's programs. Each gets the project, the programs' names and the check's settings.
import assert from 'node:assert/strict';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { run } from './run.js';

// A Node that can require ES modules never reaches the CommonJS build, so that is also run with the ability off.
const NO_REQUIRE_ESM = process.features.require_module ? [['--no-experimental-require-module']] : [];

// Nest requires these only when they are used, so every bundle of a Nest app names them.
const NEST_EXTERNALS = ['--external:@nestjs/microservices', '--external:@nestjs/websockets'];
// A CommonJS dependency, such as class-validator, has no `require` in an ES module bundle.
const REQUIRE_BANNER = `--banner:js=import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);`;

export const RUNNERS = {
  /** It comes first: it compiles the programs of the runners that start from dist/ too. */
  async tsc(project, programs, { type, env, hasQueue }) {
    await project.bin('tsc');
    // graphile-worker 0.18 is an ES module, which CommonJS cannot load with the ability off.
    for (const flags of type === 'commonjs' && !hasQueue ? [[], ...NO_REQUIRE_ESM] : [[]]) {
      for (const program of programs) await project.node([...flags, `dist/${program}.js`], env);
    }
  },

  async tsx(project, programs) {
    for (const program of programs) await project.node(['--import', 'tsx', `src/${program}.ts`]);
  },

  /** As Nest's starter runs it: no flags, and no --forceExit, so a worker that outlives its app fails the step. */
  async jest(project, specs) {
    await project.bin('jest', ['--runInBand', '--runTestsByPath', ...specs.map((spec) => `src/${spec}.ts`)]);
  },

  /** Bundles what tsc wrote, which has the types' metadata, and runs it where there is no node_modules. */
  async esbuild(project, programs, { type, folder }) {
    const cwd = mkdtempSync(join(project.folder, '../bundle-'));
    const format = type === 'module' ? ['--format=esm', REQUIRE_BANNER] : [];
    const flags = [
      '--bundle',
      '--platform=node',
      '--keep-names',
      ...format,
      ...(folder === 'nest' ? NEST_EXTERNALS : []),
    ];
    for (const program of programs) {
      const bundle = join(cwd, `${program}.${type === 'module' ? 'mjs' : 'cjs'}`);
      await project.bin('esbuild', [`dist/${program}.js`, ...flags, `--outfile=${bundle}`]);
      await run([process.execPath, bundle], { cwd });
    }
  },

  /** The commands that use a compiler. Each program has a list of numbers that only the compiler can see is one. */
  async cli(project, programs) {
    for (const program of programs) {
      const report = await project.bin('countersign', ['check', '--app', `dist/${program}.js`]);
      assert.match(report, /Its type is number\[\]/);
      await project.bin('countersign', ['types', `src/${program}.ts`]);
      project.write('src/with-types.ts', `export { default } from './${program}';\nimport './countersign.types';`);
      project.writeJson('tsconfig.types.json', { extends: './tsconfig.json', files: ['src/with-types.ts'] });
      await project.bin('tsc', ['--project', 'tsconfig.types.json']);
      const shown = await project.bin('countersign', ['tools', 'archive', '--json', '--app', 'dist/with-types.js']);
      assert.deepEqual(JSON.parse(shown).inputSchema.properties.ids.items, { type: 'number' });
    }
  },
};
