import { CountersignError, type ApprovalPolicy, type JsonObject, type ToolOptions } from '@countersign/core';

/** What the app says about one of the server's tools. `name` replaces the whole name, prefix included. */
export type McpToolSettings = Partial<
  Omit<ToolOptions<JsonObject, JsonObject>, 'inputSchema' | 'outputSchema' | 'handler'>
>;

export interface McpToolsOptions {
  /** Goes before each name, such as `github_`. */
  readonly prefix?: string;
  /** The server's names of the tools to take. Default: all. */
  readonly only?: readonly string[];
  /** For every tool that has no policy in `tools`. Default `'always'`. */
  readonly approval?: ApprovalPolicy<JsonObject>;
  /** Settings by the server's name for a tool. */
  readonly tools?: Readonly<Record<string, McpToolSettings>>;
  /** Believes `readOnlyHint` and `idempotentHint`. A tool that claims to be read-only then skips `approval`. */
  readonly trustAnnotations?: boolean;
  readonly timeoutMs?: number;
  /** With it, a tool that the server describes badly is left out and reported here. Without it, `mcpTools` throws. */
  readonly onSkip?: (skipped: { readonly name: string; readonly reason: string }) => void;
  /** Cancels the listing. */
  readonly signal?: AbortSignal;
}

const OPTIONS = ['prefix', 'only', 'approval', 'tools', 'trustAnnotations', 'timeoutMs', 'onSkip', 'signal'];
const PREFIX = /^[A-Za-z0-9_.-]{0,64}$/;

export function setupError(mistakes: readonly string[]): CountersignError {
  return new CountersignError('invalid_setup', `mcpTools: ${mistakes.join('\n')}`);
}

export function checkOptions(options: McpToolsOptions): void {
  const { prefix = '', only = [], trustAnnotations = false } = options;
  const mistakes = Object.keys(options)
    .filter((key) => !OPTIONS.includes(key))
    .map((key) => `there is no option "${key}". The options are ${OPTIONS.join(', ')}.`);
  if (typeof prefix !== 'string' || !PREFIX.test(prefix))
    mistakes.push('prefix must be up to 64 letters, digits, "_", "." or "-".');
  if (!Array.isArray(only)) mistakes.push("only must be a list of the server's tool names.");
  if (typeof trustAnnotations !== 'boolean') mistakes.push('trustAnnotations must be true or false.');
  if (mistakes.length > 0) throw setupError(mistakes);
}
