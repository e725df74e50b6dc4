import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import type { CommandResult } from '@countersign/core';

/** How to start a program that runs `argv` in a workspace. */
export interface Launch {
  readonly argv: readonly [string, ...string[]];
  readonly cwd: string;
  readonly env: Readonly<Record<string, string>>;
  /** The error for a launch that did not get as far as the command. */
  readonly failure: (reason: string) => Error;
}

interface RunLimits {
  readonly timeoutMs: number;
  readonly maxOutputBytes: number;
  readonly signal?: AbortSignal | undefined;
}

/**
 * Goes before each command. Descriptor 3 is a pipe to this process: a byte on it tells a command that failed from a
 * launch that failed, and when it closes because this process has died, the watcher ends the group.
 */
export const SUPERVISOR = [
  '/bin/sh',
  '-c',
  '( (read -r _ <&3; kill -s KILL 0) & ) >/dev/null 2>&1; echo >&3; exec "$@" 3>&-',
  'sh',
] as const;

// A process that has left the group can hold the output open for ever.
const DRAIN_MS = 1000;

/** Keeps the start of a stream and discards the rest, so that a noisy command neither blocks nor fills memory. */
function capture(stream: Readable, maxBytes: number): () => { text: string; truncated: boolean } {
  const decoder = new StringDecoder('utf8');
  let text = '';
  let seen = 0;
  stream.on('data', (chunk: Buffer) => {
    if (seen < maxBytes) text += decoder.write(chunk.subarray(0, maxBytes - seen));
    seen += chunk.length;
  });
  return () => (seen > maxBytes ? { text, truncated: true } : { text: text + decoder.end(), truncated: false });
}

/** Runs a launch in a process group of its own, and ends the group before it settles. */
export async function runProcess(
  { argv: [file, ...args], cwd, env, failure }: Launch,
  input: string,
  { timeoutMs, maxOutputBytes, signal }: RunLimits,
): Promise<CommandResult> {
  signal?.throwIfAborted();
  const child = spawn(file, args, { cwd, env, detached: true, stdio: ['pipe', 'pipe', 'pipe', 'pipe'] });
  const { pid } = child;
  if (pid === undefined) throw failure((await new Promise<Error>((resolve) => child.once('error', resolve))).message);

  const endGroup = (): void => {
    try {
      process.kill(-pid, 'SIGKILL');
    } catch {
      // It has ended already.
    }
  };
  let hasStarted = false;
  let isLate = false;
  child.stdio[3]?.on('data', () => (hasStarted = true));
  // A command may exit without reading its input.
  for (const stream of child.stdio) stream?.on('error', () => {});
  const captures = [capture(child.stdout, maxOutputBytes), capture(child.stderr, maxOutputBytes)] as const;
  const closed = new Promise((resolve) => child.once('close', resolve));
  const deadline = setTimeout(() => ((isLate = true), endGroup()), timeoutMs);
  signal?.addEventListener('abort', endGroup);
  child.stdin.end(input);

  const exitCode = await new Promise<number | null>((resolve) => child.once('exit', resolve));
  clearTimeout(deadline);
  signal?.removeEventListener('abort', endGroup);
  endGroup();
  // After one more poll for I/O, so that a busy event loop does not lose output that is waiting.
  const drain = setTimeout(() => setImmediate(() => child.stdio.forEach((stream) => stream?.destroy())), DRAIN_MS);
  await closed;
  clearTimeout(drain);

  signal?.throwIfAborted();
  const [stdout, stderr] = [captures[0](), captures[1]()];
  const timedOut = isLate && exitCode === null;
  if (!hasStarted && !timedOut) throw failure(stderr.text.trim() || `it exited with ${exitCode}`);
  return {
    exitCode,
    stdout: stdout.text,
    stderr: stderr.text,
    timedOut,
    truncated: stdout.truncated || stderr.truncated,
  };
}
