// The applications that the install check builds. To add one, add a folder under apps/ and a row here.

const nest = (range, platforms = ['express']) =>
  Object.fromEntries(
    ['common', 'core', 'testing', ...platforms.map((name) => `platform-${name}`)].map((name) => [
      `@nestjs/${name}`,
      range,
    ]),
  );

/**
 * - `folder`: under apps/. Its package.json lists what the application installs besides Countersign.
 * - `dependencies`: laid over that list, so that one folder can be checked against several versions of a framework.
 * - `compilerOptions`: laid over its tsconfig.json.
 * - `installs`: how Countersign is installed: `git`, with npm, or from tarballs by one of managers.js. The git URL is
 *   the slow one, because npm builds the clone.
 * - `moreInstalls`: those that CI has no time for. `--all` adds them.
 * - `types`: the values of `type` in the application's package.json.
 * - `programs`: for each of runners.js, the files in src/ to run. Each asserts its own results.
 * - `hasQueue`: its programs get a PostgreSQL server, and the Node.js 22 that graphile-worker 0.18 asks for.
 */
export const apps = [
  {
    name: 'plain',
    folder: 'plain',
    installs: ['git', 'npm'],
    moreInstalls: ['pnpm', 'yarn-1', 'yarn-4', 'yarn-4-pnp'],
    types: ['module', 'commonjs'],
    programs: {
      tsc: ['entry-points', 'reflected', 'explicit'],
      tsx: ['entry-points', 'explicit'],
      esbuild: ['bundled'],
    },
  },
  {
    name: 'nest-10',
    folder: 'nest',
    dependencies: {
      ...nest('~10.4', ['express', 'fastify']),
      'class-validator': '^0.14.1',
      typescript: '~5.8.3',
      'typescript-json-schema': '^0.68.0',
    },
    // This resolution does not read a package's `exports`.
    compilerOptions: { module: 'CommonJS', moduleResolution: 'Node10', target: 'ES2021' },
    installs: ['pnpm'],
    moreInstalls: ['npm', 'yarn-1', 'yarn-4', 'yarn-4-pnp'],
    types: ['commonjs'],
    programs: { tsc: ['entry-points', 'main', 'routes-express-4', 'routes-fastify'], cli: ['typed'] },
  },
  {
    name: 'nest-11',
    folder: 'nest',
    dependencies: {
      ...nest('^11'),
      'class-validator': '^0.14.1',
      typescript: '~5.9.3',
      esbuild: '^0.28.0',
      jest: '^30',
      'ts-jest': '~29.4',
    },
    installs: ['npm'],
    moreInstalls: ['pnpm', 'yarn-1', 'yarn-4'],
    types: ['commonjs'],
    programs: {
      tsc: ['entry-points', 'main', 'routes-express-5'],
      jest: ['entry-points.spec', 'refund.spec'],
      esbuild: ['routes-express-5'],
    },
  },
  {
    name: 'nest-12',
    folder: 'nest',
    dependencies: { ...nest('^12'), 'class-validator': '^0.15.1', typescript: '~6.0.3' },
    installs: ['npm'],
    moreInstalls: ['pnpm'],
    types: ['module'],
    programs: { tsc: ['entry-points', 'main', 'routes-express-5'] },
  },
  {
    name: 'worker',
    folder: 'worker',
    installs: ['pnpm'],
    moreInstalls: ['npm'],
    types: ['module', 'commonjs'],
    programs: { tsc: ['main'] },
    hasQueue: true,
  },
];
