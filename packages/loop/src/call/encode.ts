import type { JsonValue, ToolSpec } from '@countersign/core';
import { encodeResult, EncodingError, truncateResult, type EncodedResult } from '@countersign/core/internal';
import type { CallFinished, Outcome } from '../log/log-event.js';
import type { Drive } from '../run/drive.js';
import type { BoundTool } from '../setup/bind-tool.js';
import type { Environment } from '../setup/environment.js';
import { toolkitsIn } from '../setup/registry.js';
import type { CallState } from '../state/call.js';
import { CallContext } from './call-context.js';
import type { Ending } from './execute.js';
import { failed, masked } from './outcomes.js';

const DID_RUN = 'The tool did run, so do not call it again, but its result';

export function succeeded(env: Environment, { format, text }: EncodedResult, presented = text): Outcome {
  const { resultChars } = env.limits;
  const shown = presented.length > resultChars ? truncateResult(presented, resultChars) : presented;
  return { status: 'ok', format, text, ...(shown !== text && { shown }) };
}

/** What the first toolkit that cares would have the model read in place of a result. */
function present(
  env: Environment,
  call: CallState,
  result: EncodedResult & { tool: ToolSpec },
  ctx: CallContext,
): string | undefined {
  for (const { presentResult } of toolkitsIn(env.registry, call)) {
    try {
      const text = presentResult?.(result, ctx);
      if (typeof text === 'string') return text;
    } catch (error) {
      env.report(error, { callId: call.id, tool: call.name });
    }
  }
  return undefined;
}

/** What to record of how a handler ended. It never throws. */
export function encode(
  { env, state: session }: Drive,
  call: CallState,
  tool: BoundTool,
  ctx: CallContext,
  ending: Ending,
): Pick<CallFinished, 'outcome' | 'state'> {
  if ('threw' in ending) return { outcome: masked(env, call, 'tool_failed', `${call.name} failed.`, ending.threw) };
  try {
    const result = encodeResult(ending.returned);
    const issues =
      tool.checkOutput?.(result.format === 'json' ? (JSON.parse(result.text) as JsonValue) : result.text) ?? [];
    const problems = issues.map(({ path, message }) => `${path} ${message}`.trim()).join('; ');
    const outcome = problems
      ? failed(env, 'invalid_output', `${DID_RUN} does not fit its output schema: ${problems}`, issues)
      : succeeded(
          env,
          result,
          session.kind === 'run' ? present(env, call, { tool: tool.spec, ...result }, ctx) : undefined,
        );
    const state = CallContext.stateChanges(ctx);
    return { outcome, ...(state && { state }) };
  } catch (error) {
    const detail = error instanceof EncodingError ? `: ${error.message}` : '';
    return { outcome: masked(env, call, 'invalid_output', `${DID_RUN} cannot be encoded${detail}.`, error) };
  }
}
