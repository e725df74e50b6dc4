import { join, posix } from 'node:path';
import { root, workspacesIn } from '../workspaces.js';

const NOT_API = ['./internal', './http', './package.json'];

/** Every public entry point, with the name that a user imports and the path of its built declarations. */
export function entryPoints() {
  return workspacesIn('packages').flatMap(({ path, manifest }) =>
    Object.entries(manifest.exports)
      .filter(([subpath]) => !NOT_API.includes(subpath))
      .map(([subpath, conditions]) => ({
        specifier: posix.join(manifest.name, subpath),
        file: join(root, path, conditions.import.replace(/\.js$/, '.d.ts')),
      })),
  );
}
