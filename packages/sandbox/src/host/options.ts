import type { ApprovalPolicy } from '@countersign/core';
import type { OptionRules } from '@countersign/core/internal';
import { SHARED_RULES } from '../shared-options.js';
import type { RunInput } from '../workspace-tools.js';

export interface HostSandboxOptions {
  /** One folder for every session, made if it is missing and never removed. Without it, each gets a temporary one. */
  readonly root?: string;
  /** The policy of `run_command` and `run_code`. */
  readonly approval?: ApprovalPolicy<RunInput>;
  /** Variables for commands, which inherit none. */
  readonly env?: Readonly<Record<string, string>>;
  /** Bytes kept of each of stdout and stderr. Default 20,000. */
  readonly maxOutputBytes?: number;
  /** The largest file that an operation reads or writes. Default 10 MiB. */
  readonly maxFileBytes?: number;
}

export const isPath = (value: unknown): value is string =>
  typeof value === 'string' && value !== '' && !value.includes('\0');

export const HOST_RULES: OptionRules<HostSandboxOptions> = { root: [isPath, 'the path of a folder'], ...SHARED_RULES };
