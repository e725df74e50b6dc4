import { isUtf8 } from 'node:buffer';
import { ToolError, type SandboxOperation, type SandboxResults } from '@countersign/core';
import { endsAsFolder } from '../check-operation.js';
import { MAX_LISTED_ENTRIES } from '../shared-options.js';
import { locate, locateExisting } from './locate.js';
import { decodeField, runScript, type Remote } from './script.js';

type Operation<Type> = Extract<SandboxOperation, { type: Type }>;

const LIST = `find "$1" -mindepth 1 -maxdepth 1 -printf '%f/%y\\0' | LC_ALL=C sort -z -t / -k 1,1 | head -z -n "$2" | base64`;
const ENTRY_TYPES: Readonly<Record<string, 'file' | 'directory'>> = { f: 'file', d: 'directory' };

export async function readFile(
  remote: Remote,
  operation: Operation<'files.read'>,
): Promise<SandboxResults['files.read']> {
  const { path, size } = await locateExisting(remote, operation.path, 'file');
  const name = JSON.stringify(operation.path);
  if (size > remote.maxFileBytes) {
    throw new ToolError(
      `${name} is too large: ${size} bytes, and the limit is ${remote.maxFileBytes}. Read a part with a command.`,
    );
  }
  if (size === 0) return { data: '' };
  // The range bounds a file that has grown since it was measured.
  const bytes = await remote.sandbox.files.readBytes(path, { range: `bytes=0-${size - 1}` });
  const { encoding = 'utf-8' } = operation;
  if (encoding === 'utf-8' && !isUtf8(bytes))
    throw new ToolError(`${name} is not UTF-8 text. Read it with the encoding base64.`);
  return { data: Buffer.from(bytes).toString(encoding) };
}

export async function writeFile(
  remote: Remote,
  operation: Operation<'files.write'>,
  signal?: AbortSignal,
): Promise<SandboxResults['files.write']> {
  const { path, kind, mode } = await locate(remote, operation.path);
  if ((kind !== 'file' && kind !== 'missing') || endsAsFolder(operation.path)) {
    const fault = kind === 'blocked' ? 'is below something that is not a directory' : 'is not a file';
    throw new ToolError(`The path ${JSON.stringify(operation.path)} ${fault}. Write to another path.`);
  }
  const data = Buffer.from(operation.data, operation.encoding ?? 'utf-8');
  if (data.length > remote.maxFileBytes)
    throw new ToolError(
      `The data is too large: ${data.length} bytes, and the limit is ${remote.maxFileBytes}. Split it.`,
    );
  signal?.throwIfAborted();
  await remote.sandbox.files.writeFiles([{ path, data, mode }]);
  return { bytes: data.length };
}

export async function listFiles(
  remote: Remote,
  operation: Operation<'files.list'>,
): Promise<SandboxResults['files.list']> {
  const { path } = await locateExisting(remote, operation.path ?? '.', 'directory');
  const [field] = await runScript(remote.sandbox, LIST, [path, MAX_LISTED_ENTRIES + 1]);
  const lines = decodeField(field).split('\0').slice(0, -1);
  return {
    entries: lines
      .slice(0, MAX_LISTED_ENTRIES)
      .map((line) => ({ name: line.slice(0, -2), type: ENTRY_TYPES[line.slice(-1)] ?? 'other' })),
    truncated: lines.length > MAX_LISTED_ENTRIES,
  };
}

export async function fileExists(
  remote: Remote,
  operation: Operation<'files.exists'>,
): Promise<SandboxResults['files.exists']> {
  const { kind } = await locate(remote, operation.path);
  return { exists: kind !== 'missing' && kind !== 'blocked' };
}
