import type { ApprovalPolicy } from '@countersign/core';
import { is, type OptionRules } from '@countersign/core/internal';
import { SHARED_RULES } from '../shared-options.js';
import type { RunInput } from '../workspace-tools.js';

export interface OpenSandboxOptions {
  /** The server, such as `https://sandboxes.example.com`. */
  readonly url: string;
  /** The container image. It needs `sh`, GNU coreutils and findutils, and `node` or `python3` to run their code. */
  readonly image: string;
  /** Default: the variable `OPEN_SANDBOX_API_KEY`. */
  readonly apiKey?: string;
  /** Reach sandboxes through the server, where their own addresses are out of reach. Default: false. */
  readonly useServerProxy?: boolean;
  /** How long after its creation the server removes a sandbox, or null for never. Default: one day. */
  readonly lifetimeSeconds?: number | null;
  /** The hosts that commands may reach, or `'server-default'` to send no policy. Default: none. */
  readonly network?: readonly string[] | 'server-default';
  /** The container's environment, which the model can read. */
  readonly env?: Readonly<Record<string, string>>;
  /** Such as `{ cpu: '1', memory: '2Gi' }`. */
  readonly resources?: Readonly<Record<string, string>>;
  /** The policy of `run_command` and `run_code`. Default: `'always'`, since `network` may filter only DNS. */
  readonly approval?: ApprovalPolicy<RunInput>;
  /** Bytes kept of each of stdout and stderr. Default 20,000. */
  readonly maxOutputBytes?: number;
  /** The largest file that an operation reads or writes. Default 10 MiB. */
  readonly maxFileBytes?: number;
}

const isText = (value: unknown): value is string => typeof value === 'string' && value.trim() !== '';

export const OPEN_SANDBOX_RULES: OptionRules<OpenSandboxOptions> = {
  url: is.required([
    (value) => isText(value) && /^https?:\/\//.test(value) && URL.canParse(value),
    'the address of the server, starting with http:// or https://',
  ]),
  image: is.required([isText, "the name of a container image, such as 'node:22'"]),
  apiKey: is.text,
  useServerProxy: is.flag,
  lifetimeSeconds: [
    (value: unknown): boolean => value === null || (Number.isSafeInteger(value) && Number(value) >= 60),
    'a whole number of at least 60, or null',
  ],
  network: [
    (value: unknown): boolean => value === 'server-default' || (Array.isArray(value) && value.every(isText)),
    "a list of hosts, or 'server-default'",
  ],
  resources: is.objectOf(is.text, 'an object of strings'),
  ...SHARED_RULES,
};
