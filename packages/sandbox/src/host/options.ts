import { CountersignError, type ApprovalPolicy } from '@countersign/core';
import { isObject } from '@countersign/core/internal';
import { APPROVAL, BYTES, STRINGS, type Rule } from '../shared-options.js';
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

const RULES: Record<string, Rule> = {
  root: [isPath, 'the path of a folder'],
  approval: APPROVAL,
  env: STRINGS,
  maxOutputBytes: BYTES,
  maxFileBytes: BYTES,
};

export function checkOptions(place: string, options: unknown, more: Record<string, Rule> = {}): void {
  const refuse = (problem: string): never => {
    throw new CountersignError('invalid_setup', `${place}: ${problem}`);
  };
  if (!isObject(options)) return refuse('its options must be an object, such as { root }.');
  const rules = new Map(Object.entries({ ...RULES, ...more }));
  for (const [name, value] of Object.entries(options)) {
    const [holds, expected] =
      rules.get(name) ?? refuse(`there is no option "${name}". Its options are ${[...rules.keys()].join(', ')}.`);
    if (value !== undefined && !holds(value)) refuse(`"${name}" must be ${expected}.`);
  }
}
