// The applications that the install check builds. To add one, add a folder under apps/ and a row here.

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
];
