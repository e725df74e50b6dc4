import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { npm } from './commands.js';
import { root, workspacesIn } from './workspaces.js';

/**
 * The packages are not published, so whatever a registry has under their names is somebody else's. pnpm and Yarn look
 * there for a dependency even when the application has its tarball. Nothing downloads an optional peer.
 */
function withSiblingsAsPeers(manifest) {
  const dependencies = Object.entries(manifest.dependencies ?? {});
  const isSibling = ([name]) => name.startsWith('@countersign/');
  const siblings = dependencies.filter(isSibling);
  return {
    ...manifest,
    dependencies: Object.fromEntries(dependencies.filter((entry) => !isSibling(entry))),
    peerDependencies: { ...Object.fromEntries(siblings), ...manifest.peerDependencies },
    peerDependenciesMeta: {
      ...Object.fromEntries(siblings.map(([name]) => [name, { optional: true }])),
      ...manifest.peerDependenciesMeta,
    },
  };
}

/** Packs every built package into `destination`, and returns the tarballs' paths. */
export function pack(destination) {
  // npm takes a licence only from the package's own folder, so each is packed from a copy that has one.
  const stage = mkdtempSync(join(tmpdir(), 'countersign-pack-'));
  try {
    const folders = workspacesIn('packages').map(({ path, manifest }) => {
      const folder = join(stage, path);
      cpSync(join(root, path), folder, { recursive: true, filter: (file) => basename(file) !== 'node_modules' });
      cpSync(join(root, 'LICENSE'), join(folder, 'LICENSE'));
      writeFileSync(join(folder, 'package.json'), `${JSON.stringify(withSiblingsAsPeers(manifest), null, 2)}\n`);
      return folder;
    });
    mkdirSync(destination, { recursive: true });
    const packed = npm(['pack', ...folders, '--json', '--pack-destination', destination], { cwd: stage });
    return Object.values(JSON.parse(packed)).map(({ filename }) => join(destination, filename));
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}
