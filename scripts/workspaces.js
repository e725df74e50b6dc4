import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

export const readJson = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'));

/** The workspaces under `packages` or `examples`, each with its path from the root and its manifest. */
export function workspacesIn(group) {
  return readdirSync(join(root, group))
    .map((name) => `${group}/${name}`)
    .filter((path) => existsSync(join(root, path, 'package.json')))
    .map((path) => ({ path, manifest: readJson(root, path, 'package.json') }));
}
