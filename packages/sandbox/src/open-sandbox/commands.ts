import { randomUUID } from 'node:crypto';
import { StringDecoder } from 'node:string_decoder';
import { UnknownOutcomeError, type CommandResult } from '@countersign/core';
import { DEFAULT_COMMAND_MS } from '../shared-options.js';
import { locateExisting } from './locate.js';
import { runScript, type Remote } from './script.js';

/** How long after the deadline the server gives up on the script that enforces it. */
const GRACE_SECONDS = 10;

/** Each runs the uploaded file `$1`. Code comes on standard input, so that its imports start from the workspace. */
const LAUNCHERS = {
  shell: 'exec sh "$1"',
  javascript: 'exec node - < "$1"',
  python: 'exec python3 -u - < "$1"',
} as const;

interface Job {
  readonly language: keyof typeof LAUNCHERS;
  readonly code: string;
  readonly cwd?: string | undefined;
  readonly timeoutMs?: number | undefined;
}

/*
 * The deadline and the cap are enforced in the sandbox: they hold if this process dies, and extra output is never sent.
 * `timeout` leads a process group. It gives 137 both for its own kill and for the command's, so `--verbose` makes it print
 * when it fires. The group's ID is written before `stop` is tested, and STOP does the reverse, so neither is missed.
 * A process that left the group can hold the pipes open, so the readers are awaited for a second at most.
 */
const RUN = `
job=$1 cap=$3
trap 'rm -rf -- "$job"' EXIT
cd -- "$2" && mkfifo "$job/out" "$job/err" || exit
for pipe in "$job/out" "$job/err"; do
  : > "$pipe.kept"
  { stdbuf -o0 head -c "$cap" > "$pipe.kept"; cat; : > "$pipe.done"; } < "$pipe" > /dev/null 2>&1 &
done
timeout --verbose -s KILL "$4" sh -c '
  exec > "$1/out" 2> "$1/err"
  echo $PPID > "$1/group"
  [ -e "$1/stop" ] || exec sh -c "$2" sh "$1/code"
' sh "$job" "$5" < /dev/null > /dev/null 2> "$job/late" &
group=$!
wait $group 2> /dev/null
status=$?
kill -s KILL -- -$group 2> /dev/null
for try in $(seq 100); do
  [ -e "$job/out.done" ] && [ -e "$job/err.done" ] && break
  sleep 0.01
done
if [ $status = 137 ] && [ -s "$job/late" ]; then status=late; fi
echo "$status,"; base64 < "$job/out.kept"; echo ,; base64 < "$job/err.kept"
`;

const STOP = `
touch "$1/stop" && group=$(cat "$1/group") && [ "$group" -gt 1 ] && kill -s KILL -- "-$group"
exit 0
`;

export async function runJob(remote: Remote, job: Job, signal?: AbortSignal): Promise<CommandResult> {
  const { sandbox, home, maxOutputBytes } = remote;
  const { path: cwd } = await locateExisting(remote, job.cwd ?? '.', 'directory');
  const folder = `${home}/job-${randomUUID()}`;
  const seconds = (job.timeoutMs ?? DEFAULT_COMMAND_MS) / 1000;
  await sandbox.files.writeFiles([{ path: `${folder}/code`, data: Buffer.from(job.code), mode: 644 }]);
  signal?.throwIfAborted();

  let stopping: Promise<unknown> | undefined;
  // If the sandbox cannot be told, the deadline still ends the command.
  const stop = (): void => void (stopping ??= runScript(sandbox, STOP, [folder]).catch(() => undefined));
  signal?.addEventListener('abort', stop, { once: true });
  try {
    const values = [folder, cwd, maxOutputBytes + 1, seconds, LAUNCHERS[job.language]];
    const [status, stdout, stderr] = await runScript(sandbox, RUN, values, {
      timeoutSeconds: seconds + GRACE_SECONDS,
      extraCharacters: 3 * maxOutputBytes,
    });
    signal?.throwIfAborted();
    const [out, err] = [capped(stdout, maxOutputBytes), capped(stderr, maxOutputBytes)];
    const timedOut = status === 'late';
    return {
      exitCode: timedOut ? null : Number(status),
      stdout: out.text,
      stderr: err.text,
      timedOut,
      truncated: out.truncated || err.truncated,
    };
  } catch (cause) {
    signal?.throwIfAborted();
    stop();
    const message = `openSandbox: sandbox ${sandbox.id} did not say how the command ended. Check its effects before running it again.`;
    throw new UnknownOutcomeError(message, { cause });
  } finally {
    signal?.removeEventListener('abort', stop);
    await stopping;
  }
}

function capped(field: string | undefined, maxBytes: number): { text: string; truncated: boolean } {
  const bytes = Buffer.from(field ?? '', 'base64');
  const truncated = bytes.length > maxBytes;
  // The decoder holds back a character that the cap cut in two.
  return {
    text: truncated ? new StringDecoder().write(bytes.subarray(0, maxBytes)) : bytes.toString(),
    truncated,
  };
}
