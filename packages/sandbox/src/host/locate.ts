import { constants, existsSync, type Stats } from 'node:fs';
import { lstat, mkdir, open, readlink, type FileHandle } from 'node:fs/promises';
import { posix } from 'node:path';
import { ToolError } from '@countersign/core';
import { endsAsFolder } from '../check-operation.js';

export interface Folder {
  /** Where the workspace is on the host, with no link in it. */
  readonly root: string;
  /** Where commands see it, and so what their absolute links start with. */
  readonly seenAt: string;
}

export interface Entry {
  /** Names the entry through its open parent. Open it only with `O_NOFOLLOW`: it may have become a link since. */
  readonly address: string;
  /** From the workspace, with links resolved. */
  readonly relative: string;
  readonly stats: Stats | undefined;
}

interface OpenDirectory {
  readonly handle: FileHandle;
  readonly address: string;
}

const MAX_LINKS = 40;
const MAX_DEPTH = 128;

/** Node has no `openat`, but on Linux a path through /proc/self/fd does the same. */
export const canPinDirectories = (): boolean => process.platform === 'linux' && existsSync('/proc/self/fd');

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;
export const systemError = (code: string): Error => Object.assign(new Error(code), { code });

/** A `catch` handler that lets one kind of system error pass. */
export const ignoring =
  (code: string) =>
  (error: unknown): undefined => {
    if (codeOf(error) !== code) throw error;
  };

export async function openDirectory(address: string): Promise<OpenDirectory> {
  const handle = await open(address, constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  return { handle, address: canPinDirectories() ? `/proc/self/fd/${handle.fd}` : address };
}

/** Keeps `..`, which means the parent of wherever a link has led. A last `.` stands for a final slash: it needs a folder. */
function namesIn(path: string): string[] {
  const names = path.split('/').filter((name) => name !== '' && name !== '.');
  return endsAsFolder(path) ? [...names, '.'] : names;
}

/**
 * Walks `path` one name at a time, holding each folder open and reading links itself. The kernel never follows a link
 * of the workspace, so a process that swaps one in during the walk can only make the operation fail.
 */
export async function locate<T>(
  { root, seenAt }: Folder,
  { path, makeParents = false }: { path: string; makeParents?: boolean },
  use: (entry: Entry) => Promise<T>,
): Promise<T> {
  if (posix.isAbsolute(path)) {
    throw new ToolError('An absolute path is outside the workspace. Give a relative one, such as "notes/a.txt".');
  }
  const outside = (): Error =>
    new ToolError(`${JSON.stringify(path)} leads outside the workspace. Give a path that stays inside it.`);
  const ahead = namesIn(path);
  if (ahead.length > MAX_DEPTH) throw systemError('ENAMETOOLONG');
  const top = await openDirectory(root);
  const entered: (OpenDirectory & { name: string })[] = [];
  const here = (): string => (entered.at(-1) ?? top).address;
  const relative = (name: string): string => posix.join(...entered.map((folder) => folder.name), name);
  const returnTo = (depth: number): Promise<unknown> =>
    Promise.all(entered.splice(depth).map(({ handle }) => handle.close()));

  try {
    let links = 0;
    for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
      if (name === '.') continue;
      if (name === '..') {
        if (entered.length === 0) throw outside();
        await returnTo(entered.length - 1);
        continue;
      }
      const address = `${here()}/${name}`;
      const stats = await lstat(address).catch(ignoring('ENOENT'));
      if (stats?.isSymbolicLink()) {
        if (++links > MAX_LINKS) throw systemError('ELOOP');
        let target = await readlink(address);
        if (posix.isAbsolute(target)) {
          if (!`${target}/`.startsWith(`${seenAt}/`)) throw outside();
          target = target.slice(seenAt.length);
          await returnTo(0);
        }
        ahead.unshift(...namesIn(target));
        continue;
      }
      if (ahead.length === 0) return await use({ address, relative: relative(name), stats });
      if (entered.length >= MAX_DEPTH) throw systemError('ENAMETOOLONG');
      if (!stats && posix.join(relative(name), ...ahead).split('/')[0] === '..') throw outside();
      // A path that may yet be refused must not make folders on its way.
      if (!stats && makeParents && !ahead.includes('..') && ahead.at(-1) !== '.')
        await mkdir(address).catch(ignoring('EEXIST'));
      entered.push({ ...(await openDirectory(address)), name });
    }
    const address = `${here()}/.`;
    return await use({ address, relative: relative('.'), stats: await lstat(address) });
  } finally {
    await Promise.all([returnTo(0), top.handle.close()]);
  }
}
