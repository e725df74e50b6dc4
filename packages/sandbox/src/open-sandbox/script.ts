import type { Sandbox } from '@alibaba-group/opensandbox';

/** A connected sandbox. `home` holds the folder `workspace`, and beside it a folder for each running command. */
export interface Remote {
  readonly sandbox: Sandbox;
  readonly home: string;
  readonly maxOutputBytes: number;
  readonly maxFileBytes: number;
}

/** Bounds an answer, since code in the sandbox can replace the programs that the scripts call. */
const MAX_ANSWER_CHARACTERS = 1024 * 1024;

const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/**
 * Runs one of our own scripts, with `values` as `$1`, `$2`... so that they stay text. The server relays output by
 * the line and without its line ends, so a script answers with comma-separated fields, in base64 unless they are words.
 */
export async function runScript(
  sandbox: Sandbox,
  script: string,
  values: readonly (string | number)[] = [],
  { timeoutSeconds = 30, extraCharacters = 0 } = {},
): Promise<string[]> {
  const command = ['sh', '-c', script, 'countersign', ...values].map((word) => quote(String(word))).join(' ');
  const output = { stdout: '', stderr: '' };
  const keep =
    (stream: keyof typeof output) =>
    ({ text }: { text: string }): void => {
      if (output[stream].length <= MAX_ANSWER_CHARACTERS + extraCharacters) output[stream] += text;
    };
  const { exitCode, error } = await sandbox.commands.run(
    command,
    { timeoutSeconds },
    { skipAccumulation: true, onStdout: keep('stdout'), onStderr: keep('stderr') },
  );
  if (exitCode === 0) return output.stdout.replace(/\s/g, '').split(',');
  const reason = output.stderr.slice(0, 500) || error?.value || 'no exit code';
  throw new Error(`openSandbox: a script failed in sandbox ${sandbox.id} (${reason}).`);
}

export const decodeField = (field = ''): string => Buffer.from(field, 'base64').toString();
