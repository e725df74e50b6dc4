// The applications that the install check builds. To add one, add a folder under apps/ and a row here.

const nest = (range) =>
  Object.fromEntries(['common', 'core', 'platform-express', 'testing'].map((name) => [`@nestjs/${name}`, range]));

/**
 * - `folder`: under apps/. Its package.json lists what the application installs besides Countersign.
 * - `dependencies`: laid over that list, so that one folder can be checked against several versions of a framework.
 * - `sources`: how Countersign is installed. The git URL is the slow one, because npm builds the clone.
 * - `types`: the values of `type` in the application's package.json.
 * - `programs`: for each runner, the files in src/ to run. Each asserts its own results.
 */
export const apps = [
  {
    name: 'plain',
    folder: 'plain',
    dependencies: {},
    sources: ['tarballs', 'git'],
    types: ['module', 'commonjs'],
    programs: { tsc: ['reflected', 'explicit'], tsx: ['explicit'] },
  },
  {
    name: 'nest-11',
    folder: 'nest',
    dependencies: {
      ...nest('^11'),
      'class-validator': '^0.14.1',
      typescript: '~5.9.3',
      jest: '^30',
      'ts-jest': '~29.4',
    },
    sources: ['tarballs'],
    types: ['commonjs'],
    programs: { tsc: ['main'], jest: ['refund.spec'] },
  },
  {
    name: 'nest-12',
    folder: 'nest',
    dependencies: { ...nest('^12'), 'class-validator': '^0.15.1', typescript: '~6.0.3' },
    sources: ['tarballs'],
    types: ['module'],
    programs: { tsc: ['main'] },
  },
];
