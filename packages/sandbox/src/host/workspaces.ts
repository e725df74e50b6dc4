import { randomUUID } from 'node:crypto';
import { chmod, lstat, mkdir, realpath, rename, rmdir, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { ToolError, type JsonValue } from '@countersign/core';
import { isObject } from '@countersign/core/internal';
import { ignoring } from './locate.js';

/** Where a backend's workspaces are. Each is named by a JSON value, which comes back from the log and is checked. */
interface Workspaces {
  create(): Promise<JsonValue>;
  /** Its real path, or nothing if it is gone. */
  find(workspace: JsonValue): Promise<string | undefined>;
  release(workspace: JsonValue): Promise<void>;
}

export const goneError = (): ToolError =>
  new ToolError('The workspace of this session is gone, and its files cannot be reached. Start a new session.');

function parse(workspace: JsonValue): { id: string; folder: string } | undefined {
  const { id, folder } = isObject(workspace) ? (workspace as Record<string, unknown>) : ({} as Record<string, unknown>);
  const isValid =
    typeof id === 'string' && /^[0-9a-f-]{36}$/.test(id) && typeof folder === 'string' && isAbsolute(folder);
  return isValid ? { id, folder } : undefined;
}

const statsOf = (path: string): ReturnType<typeof ownStats> => ownStats(path).catch(ignoring('ENOTDIR'));

/** Anyone can make an entry in the temporary folder, so only this user's count. */
async function ownStats(path: string): Promise<{ isDirectory(): boolean } | undefined> {
  const stats = await lstat(path).catch(ignoring('ENOENT'));
  return stats?.uid === process.geteuid?.() ? stats : undefined;
}

/** A new folder for each session. `empty` removes what is in one. */
export function temporaryWorkspaces(empty: (root: string) => Promise<void>): Workspaces {
  // The workspace is inside a private folder, so a command cannot open it to other users with chmod.
  const outerFolderOf = async (workspace: JsonValue): Promise<string | undefined> => {
    const parsed = parse(workspace);
    const outer = parsed && join(parsed.folder, `countersign-${parsed.id}`);
    return outer && (await statsOf(outer))?.isDirectory() ? outer : undefined;
  };
  return {
    async create() {
      const workspace = { id: randomUUID(), folder: await realpath(tmpdir()) };
      await mkdir(join(workspace.folder, `countersign-${workspace.id}`, 'workspace'), { recursive: true, mode: 0o700 });
      return workspace;
    },
    async find(workspace) {
      const outer = await outerFolderOf(workspace);
      const root = outer && join(outer, 'workspace');
      return root && (await statsOf(root))?.isDirectory() ? root : undefined;
    },
    async release(workspace) {
      const outer = await outerFolderOf(workspace);
      if (!outer) return;
      // Renamed first, so that it is gone at once for every process.
      const released = join(outer, 'released');
      await rename(join(outer, 'workspace'), released).catch(ignoring('ENOENT'));
      try {
        if ((await statsOf(released))?.isDirectory()) await chmod(released, 0o700);
        // The outer folder, because a local command can put files beside its workspace, or a link in its place.
        await empty(outer);
        await rmdir(outer);
      } catch (error) {
        // Another release may be at work, or have finished.
        if (!(await statsOf(outer))) return;
        if (await statsOf(released)) throw error;
        await rmdir(outer).catch(ignoring('ENOENT'));
      }
    },
  };
}

/** The app's own folder, shared by every session. Its files are never removed. */
export function givenWorkspace(root: string, temporary: Workspaces): Workspaces {
  const releaseMarkerOf = (id: string): string => join(tmpdir(), `countersign-${id}.released`);
  return {
    async create() {
      await mkdir(root, { recursive: true });
      return { id: randomUUID(), folder: root };
    },
    async find(workspace) {
      const parsed = parse(workspace);
      // What was approved for one folder must not run in another.
      if (parsed?.folder !== root || (await statsOf(releaseMarkerOf(parsed.id)))) return undefined;
      const real = await realpath(root).catch(ignoring('ENOENT')).catch(ignoring('ENOTDIR'));
      return real && (await lstat(real)).isDirectory() ? real : undefined;
    },
    async release(workspace) {
      const parsed = parse(workspace);
      // It may be a temporary one, from before the app set `root`.
      await temporary.release(workspace);
      if (parsed?.folder === root)
        await writeFile(releaseMarkerOf(parsed.id), '', { flag: 'wx' }).catch(ignoring('EEXIST'));
    },
  };
}
