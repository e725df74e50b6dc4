import { cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { npm } from './commands.js';
import { root, workspacesIn } from './workspaces.js';

/** Packs every built package into `destination`, and returns the tarballs' paths. */
export function pack(destination) {
  // npm takes a licence only from the package's own folder, so each is packed from a copy that has one.
  const stage = mkdtempSync(join(tmpdir(), 'countersign-pack-'));
  try {
    const folders = workspacesIn('packages').map(({ path }) => {
      const folder = join(stage, path);
      cpSync(join(root, path), folder, { recursive: true, filter: (file) => basename(file) !== 'node_modules' });
      cpSync(join(root, 'LICENSE'), join(folder, 'LICENSE'));
      return folder;
    });
    mkdirSync(destination, { recursive: true });
    const packed = npm(['pack', ...folders, '--json', '--pack-destination', destination], { cwd: stage });
    return Object.values(JSON.parse(packed)).map(({ filename }) => join(destination, filename));
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}
