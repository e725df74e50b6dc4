import { UnknownOutcomeError, type Delegation, type ToolContext } from '@countersign/core';
import { isDelegation } from '@countersign/core/internal';
import type { Cleared } from '../gates/apply-gates.js';
import type { Interruption } from '../ports/race.js';
import type { BoundTool } from '../setup/bind-tool.js';
import type { Needs } from '../setup/services.js';

/** How one attempt at a call ended. */
export type AttemptOutcome =
  | { readonly kind: 'returned'; readonly value: unknown }
  | { readonly kind: 'delegated'; readonly delegation: Delegation }
  | { readonly kind: 'failed'; readonly error: unknown }
  | NoEffect
  | UnknownEffect;

/** The handler never started, or was read-only and was cut short. */
export interface NoEffect {
  readonly kind: 'no_effect';
  readonly hasStarted: boolean;
  readonly cause: Interruption | { readonly error: unknown };
}

/** The handler may have acted. It said so itself, or it has not ended yet and `late` will tell how it does. */
export type UnknownEffect = { readonly kind: 'unknown' } & (
  | { readonly cause: 'handler'; readonly error: unknown }
  | { readonly cause: Interruption; readonly late: Promise<AttemptOutcome> }
);

/** Runs the handler in its requester's context. It never rejects. */
export async function attempt(
  { runAs }: Needs<'runAs'>,
  { tool, principal, input }: Cleared,
  ctx: ToolContext,
): Promise<AttemptOutcome> {
  let outcome: AttemptOutcome | undefined;
  try {
    await runAs(principal, async () => resultOrThrow((outcome = await callHandler(tool, input, ctx))));
  } catch (error) {
    if (!outcome) return { kind: 'no_effect', hasStarted: false, cause: { error } };
    // A context may hold a transaction, whose failed commit leaves the effect in doubt.
    if (outcome.kind === 'returned')
      return outcomeOfError(
        tool,
        new UnknownOutcomeError('context failed after the handler had returned.', { cause: error }),
      );
  }
  return outcome!;
}

/** The only place where a handler runs. */
async function callHandler(tool: BoundTool, input: unknown, ctx: ToolContext): Promise<AttemptOutcome> {
  const { handler } = tool;
  try {
    const value = await handler(input, ctx);
    return isDelegation(value) ? { kind: 'delegated', delegation: value } : { kind: 'returned', value };
  } catch (error) {
    return outcomeOfError(tool, error);
  }
}

function outcomeOfError({ spec }: BoundTool, error: unknown): AttemptOutcome {
  const isUnknown = error instanceof UnknownOutcomeError && !spec.readOnly;
  return isUnknown ? { kind: 'unknown', cause: 'handler', error } : { kind: 'failed', error };
}

/** An outcome as the code around the handler sees it, so that a transaction there rolls back when the handler fails. */
function resultOrThrow(outcome: AttemptOutcome): unknown {
  if ('error' in outcome) throw outcome.error;
  return outcome.kind === 'returned' ? outcome.value : undefined;
}
