import type { ToolRuntime } from '@countersign/loop';
import type { ExitCode } from '../exit-codes.js';
import type { OptionName, Values } from '../options.js';
import type { Terminal } from '../terminal/terminal.js';

export interface Invocation {
  readonly operands: readonly string[];
  readonly values: Values;
  readonly terminal: Terminal;
  /** Aborts on the first SIGINT or SIGTERM. */
  readonly signal: AbortSignal;
  /** Loads the app, which is closed after the command. */
  open(): Promise<ToolRuntime>;
}

/** What a command found, for programs and for people. */
export interface Report {
  readonly json: unknown;
  readonly lines: readonly string[];
  readonly exit?: ExitCode;
}

export interface Command {
  readonly name: string;
  /** As the help shows them. Those in brackets are optional. */
  readonly operands: readonly string[];
  readonly summary: string;
  readonly options: readonly OptionName[];
  run(invocation: Invocation): Promise<Report | undefined>;
}
