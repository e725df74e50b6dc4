import type { JsonValue, ToolSpec } from '@countersign/core';
import { encodeResult, EncodingError, type EncodedResult } from '@countersign/core/internal';
import type { CallFinished } from '../log/log-event.js';
import { failed, succeeded } from '../log/outcomes.js';
import { toolkitsIn } from '../setup/registry.js';
import type { Needs } from '../setup/services.js';
import type { CallState } from '../state/call.js';
import { CallContext } from './call-context.js';
import type { CallSite } from './call-site.js';
import type { ClearedCall } from './claim.js';
import { errorContextOf, maskError } from './mask-error.js';

export type Encoded = Pick<CallFinished, 'outcome' | 'state'>;

const DID_RUN = 'The tool did run, so do not call it again, but its result';

/** What to record of a handler's return value. It never throws. */
export function encode(
  { services, journal }: Pick<CallSite, 'services' | 'journal'>,
  { call, verdict: { tool } }: ClearedCall,
  ctx: CallContext,
  value: unknown,
): Encoded {
  const { limits } = services;
  try {
    const result = encodeResult(value);
    const issues =
      tool.checkOutput?.(result.format === 'json' ? (JSON.parse(result.text) as JsonValue) : result.text) ?? [];
    const problems = issues.map(({ path, message }) => `${path} ${message}`.trim()).join('; ');
    const outcome = problems
      ? failed(limits, 'invalid_output', `${DID_RUN} does not fit its output schema: ${problems}`, issues)
      : succeeded(
          limits,
          result,
          journal.state.kind === 'run' ? present(services, call, { tool: tool.spec, ...result }, ctx) : undefined,
        );
    const state = CallContext.stateChanges(ctx);
    return { outcome, ...(state && { state }) };
  } catch (error) {
    const detail = error instanceof EncodingError ? `: ${error.message}` : '';
    return { outcome: maskError(services, call, 'invalid_output', `${DID_RUN} cannot be encoded${detail}.`, error) };
  }
}

/** What the first toolkit that cares would have the model read in place of a result. */
function present(
  { registry, report }: Needs<'registry' | 'report'>,
  call: CallState,
  result: EncodedResult & { tool: ToolSpec },
  ctx: CallContext,
): string | undefined {
  for (const { presentResult } of toolkitsIn(registry, call)) {
    try {
      const text = presentResult?.(result, ctx);
      if (typeof text === 'string') return text;
    } catch (error) {
      report(error, errorContextOf(call));
    }
  }
  return undefined;
}
