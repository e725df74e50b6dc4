import { ToolError, type Issue, type JsonObject, type Principal } from '@countersign/core';
import { describeIssues } from '@countersign/core/internal';
import { rebuildInput } from '../input/rebuild-input.js';
import type { PinnedInput } from '../log/log-event.js';
import type { Drive } from '../run/drive.js';
import type { BoundTool } from '../setup/bind-tool.js';
import type { Environment } from '../setup/environment.js';
import { toolkitsIn } from '../setup/registry.js';
import { finalInput, type CallState } from '../state/call.js';
import { expand } from './expand.js';
import { denied, failed, masked } from './outcomes.js';
import { refuse, type Refused, type Validated } from './verdict.js';

/** Parses within the limits, repairs, and validates into a fresh input. A call that was pinned gets that very input. */
export async function validate(
  drive: Drive,
  call: CallState,
  tool: BoundTool,
  principal: Principal | undefined,
): Promise<Validated | Refused> {
  const { env } = drive;
  const invalid = (issues: readonly Issue[]): Refused =>
    refuse(failed(env, 'invalid_arguments', describeIssues(call.name, issues, env.limits.errorChars), issues));
  if (call.unreadable !== undefined) return invalid([{ path: '', message: call.unreadable }]);
  try {
    const pinned = finalInput(call);
    if (pinned?.arguments !== undefined) return await revalidate(env, call, tool, pinned as PinnedInput);
    const text =
      toolkitsIn(env.registry, call).length === 0 ? call.arguments : await expand(drive, call, tool, principal);
    const read = await tool.read(text, { limits: env.limits, repair: env.options.repair ?? true });
    return read.ok ? read : invalid(read.issues);
  } catch (error) {
    if (error instanceof ToolError) return invalid([{ path: '', message: error.message }]);
    return refuse(
      masked(env, call, 'tool_failed', 'This call did not run: its arguments could not be checked.', error),
    );
  }
}

async function revalidate(
  env: Environment,
  call: CallState,
  tool: BoundTool,
  pinned: PinnedInput,
): Promise<Validated | Refused> {
  const { fingerprint, repairs = [] } = (call.request ?? call.started)!;
  const changed = (how: string): Refused => refuse(denied(env, 'changed', `since it was requested, ${how}.`));
  if (fingerprint !== tool.fingerprint) return changed("the tool's version or input schema has changed");
  const rebuilt = await rebuildInput(tool, pinned, env.limits);
  if ('problem' in rebuilt) return changed(rebuilt.problem);
  return { arguments: JSON.parse(pinned.arguments) as JsonObject, input: rebuilt.input, repairs };
}
