import type { JsonValue } from '@countersign/core';
import { encodeResult, EncodingError, truncateResult, type EncodedResult } from '@countersign/core/internal';
import type { CallFinished, Outcome } from '../log/log-event.js';
import type { CallState } from '../log/session-state.js';
import type { BoundTool } from '../setup/bind-tool.js';
import type { Environment } from '../setup/environment.js';
import { CallContext } from './call-context.js';
import type { Ending } from './execute.js';
import { failed, masked } from './outcomes.js';

const DID_RUN = 'The tool did run, so do not call it again, but its result';

export function succeeded(env: Environment, { format, text }: EncodedResult): Outcome {
  const { resultChars } = env.limits;
  return { status: 'ok', format, text, ...(text.length > resultChars && { shown: truncateResult(text, resultChars) }) };
}

/** What to record of how a handler ended. It never throws. */
export function encode(
  env: Environment,
  call: CallState,
  tool: BoundTool,
  ctx: CallContext,
  ending: Ending,
): Pick<CallFinished, 'outcome' | 'state'> {
  if ('threw' in ending) return { outcome: masked(env, call, 'tool_failed', `${call.name} failed.`, ending.threw) };
  try {
    const result = encodeResult(ending.returned);
    const state = CallContext.stateChanges(ctx);
    const issues =
      tool.checkOutput?.(result.format === 'json' ? (JSON.parse(result.text) as JsonValue) : result.text) ?? [];
    const problems = issues.map(({ path, message }) => `${path} ${message}`.trim()).join('; ');
    const outcome = problems
      ? failed(env, 'invalid_output', `${DID_RUN} does not fit its output schema: ${problems}`, issues)
      : succeeded(env, result);
    return { outcome, ...(state && { state }) };
  } catch (error) {
    const detail = error instanceof EncodingError ? `: ${error.message}` : '';
    return { outcome: masked(env, call, 'invalid_output', `${DID_RUN} cannot be encoded${detail}.`, error) };
  }
}
