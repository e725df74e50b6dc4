import { isUtf8 } from 'node:buffer';
import { constants } from 'node:fs';
import { open, opendir, type FileHandle } from 'node:fs/promises';
import { ToolError, type SandboxOperation, type SandboxResults } from '@countersign/core';
import { endsAsFolder } from '../check-operation.js';
import { MAX_LISTED_ENTRIES } from '../shared-options.js';
import { codeOf, ignoring, locate, openDirectory, systemError, type Folder, type Entry } from './locate.js';

type Operation<Type> = Extract<SandboxOperation, { type: Type }>;

const DENIED = 'cannot be opened: permission denied. Change its permissions, or use another path.';
const CHANGED = 'changed while it was being opened. Try again.';

/** The system's own messages hold host paths. */
const CAUSES: Record<string, string> = {
  ENOENT: 'does not exist. List its folder to see what does.',
  EISDIR: 'is a folder. Give the path of a file.',
  ENOTDIR: 'treats a file as a folder. Check each part of the path.',
  ENXIO: 'is not a regular file. Give the path of one that is.',
  ELOOP: 'goes through too many links. Give the path of the file itself.',
  ENAMETOOLONG: 'is too long or too deep. Use a shorter path.',
  EACCES: DENIED,
  EPERM: DENIED,
  EROFS: 'cannot be written: the workspace is read-only.',
  ENOSPC: 'cannot be written: the disk is full. Remove some files.',
  EDQUOT: 'cannot be written: the disk quota is used up. Remove some files.',
  ETXTBSY: 'is a program that is running. Write it when that has ended.',
  EINVAL: CHANGED,
  EAGAIN: CHANGED,
};

const explain =
  (path: string) =>
  (error: unknown): never => {
    const cause = CAUSES[codeOf(error) ?? ''];
    throw cause ? new ToolError(`${JSON.stringify(path)} ${cause}`) : error;
  };

async function withFile<T>(
  { address, stats }: Entry,
  flags: number,
  use: (file: FileHandle, size: number) => Promise<T>,
): Promise<T> {
  if (stats && !stats.isFile()) throw systemError(stats.isDirectory() ? 'EISDIR' : 'ENXIO');
  // Without O_NONBLOCK, a FIFO swapped in since the check would hold one of Node's four I/O threads for ever.
  const file = await open(address, flags | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const opened = await file.stat();
    if (!opened.isFile()) throw systemError('ENXIO');
    return await use(file, opened.size);
  } finally {
    await file.close();
  }
}

export function readFile(
  folder: Folder,
  { path, encoding = 'utf-8' }: Operation<'files.read'>,
  maxBytes: number,
): Promise<SandboxResults['files.read']> {
  const read = async (file: FileHandle, size: number): Promise<{ data: string }> => {
    if (size > maxBytes) {
      throw new ToolError(
        `${JSON.stringify(path)} is too large: ${size} bytes, and the limit is ${maxBytes}. Read a part with a command.`,
      );
    }
    // Up to the size that was checked, since the file may be growing.
    const buffer = Buffer.alloc(size);
    let filled = 0;
    while (filled < size) {
      const { bytesRead } = await file.read(buffer, filled, size - filled, filled);
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
    const bytes = buffer.subarray(0, filled);
    if (encoding === 'utf-8' && !isUtf8(bytes)) {
      throw new ToolError(`${JSON.stringify(path)} is not UTF-8 text. Read it with the encoding base64.`);
    }
    return { data: bytes.toString(encoding) };
  };
  return locate(folder, { path }, (entry) => withFile(entry, constants.O_RDONLY, read)).catch(explain(path));
}

export async function writeFile(
  folder: Folder,
  { path, data, encoding = 'utf-8' }: Operation<'files.write'>,
  maxBytes: number,
): Promise<SandboxResults['files.write']> {
  if (endsAsFolder(path)) explain(path)(systemError('EISDIR'));
  const bytes = Buffer.from(data, encoding);
  if (bytes.length > maxBytes) {
    throw new ToolError(`The data is too large: ${bytes.length} bytes, and the limit is ${maxBytes}. Split it.`);
  }
  await locate(folder, { path, makeParents: true }, (entry) =>
    withFile(entry, constants.O_WRONLY | constants.O_CREAT | constants.O_TRUNC, (file) => file.writeFile(bytes)),
  ).catch(explain(path));
  return { bytes: bytes.length };
}

export function listFiles(
  folder: Folder,
  { path = '.' }: Operation<'files.list'>,
): Promise<SandboxResults['files.list']> {
  return locate(folder, { path }, async (entry) => {
    const { handle, address } = await openDirectory(entry.address);
    try {
      const entries: SandboxResults['files.list']['entries'][number][] = [];
      let truncated = false;
      for await (const entry of await opendir(address)) {
        truncated = entries.length === MAX_LISTED_ENTRIES;
        if (truncated) break;
        entries.push({ name: entry.name, type: entry.isFile() ? 'file' : entry.isDirectory() ? 'directory' : 'other' });
      }
      return { entries: entries.sort((a, b) => (a.name < b.name ? -1 : 1)), truncated };
    } finally {
      await handle.close();
    }
  }).catch(explain(path));
}

export async function fileExists(
  folder: Folder,
  { path }: Operation<'files.exists'>,
): Promise<SandboxResults['files.exists']> {
  const stats = await locate(folder, { path }, async (entry) => entry.stats)
    .catch(ignoring('ENOENT'))
    .catch(ignoring('ENOTDIR'))
    .catch(explain(path));
  return { exists: stats !== undefined };
}

/** The path of a folder from the workspace, with links resolved. */
export function findDirectory(folder: Folder, path: string): Promise<string> {
  return locate(folder, { path }, async ({ address, relative }) => {
    await (await openDirectory(address)).handle.close();
    return relative;
  }).catch(explain(path));
}
