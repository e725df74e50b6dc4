import { workspacesIn } from '../workspaces.js';

export const packages = workspacesIn('packages').map(({ manifest }) => manifest);

/** The packages whose required peers an application lists. npm and pnpm add others, in versions that may not load. */
export function packagesFor(dependencies) {
  return packages.filter(({ peerDependencies = {}, peerDependenciesMeta = {} }) =>
    Object.keys(peerDependencies).every((peer) => peerDependenciesMeta[peer]?.optional || peer in dependencies),
  );
}

/** A program that imports every entry point of these packages. */
export function entryPointsProgram(manifests) {
  const entries = manifests.flatMap(({ name, exports = {} }) =>
    Object.keys(exports).flatMap((path) => (path.endsWith('.json') ? [] : [name + path.slice(1)])),
  );
  const lines = entries.flatMap((entry, i) => [
    `import * as entry${i} from '${entry}';`,
    `if (Object.keys(entry${i}).length === 0) throw new Error('${entry} exports nothing.');`,
  ]);
  return lines.join('\n');
}
