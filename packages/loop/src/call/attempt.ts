// The outcome is taken at the handler itself. The `context` option and an adapter's interceptors run around it, and may
// reshape a result or an error, but cannot make an effect that happened, or may have, look as if it had not.
import { UnknownOutcomeError, type ToolContext } from '@countersign/core';
import { isDelegation } from '@countersign/core/internal';
import type { Cleared } from '../gates/apply-gates.js';
import type { BoundTool } from '../setup/bind-tool.js';
import type { Needs } from '../setup/services.js';
import type { AttemptOutcome, NoEffect } from './attempt-outcome.js';
import { finalValueOf } from './final-value.js';
import { keepOutput } from './keep-output.js';

type Around = PromiseSettledResult<unknown>;

/** Runs the handler, at most once, in its requester's context and within its interceptors. It never rejects. */
export async function attempt(
  { runAs }: Needs<'runAs'>,
  { tool, principal, input }: Cleared,
  ctx: ToolContext,
): Promise<AttemptOutcome> {
  let outcome: AttemptOutcome | undefined;
  try {
    await runAs(principal, async () => {
      outcome = await (tool.intercept ? intercepted(tool, input, ctx) : callHandler(tool, input, ctx));
      return resultOrThrow(outcome);
    });
  } catch (cause) {
    if (!outcome) return notStarted(cause);
    // A context may hold a transaction, whose failed commit leaves the effect in doubt.
    if (outcome.kind === 'returned') {
      return outcomeOfError(tool, new UnknownOutcomeError('context failed after the handler had returned.', { cause }));
    }
  }
  return outcome!;
}

/** It waits for the handler even when the interceptors do not, so that a timeout cannot report failure while work goes on. */
async function intercepted(tool: BoundTool, input: unknown, ctx: ToolContext): Promise<AttemptOutcome> {
  let own: Promise<AttemptOutcome> | undefined;
  let isOver = false;
  let hasEnded = false;
  const next = async (): Promise<unknown> => {
    if (!own && (isOver || ctx.signal.aborted)) throw new Error('The call ended before its handler was reached.');
    const outcome = await (own ??= callHandler(tool, input, ctx));
    hasEnded = true;
    return resultOrThrow(outcome);
  };
  const [around] = await Promise.allSettled([tool.intercept!(input, ctx, next)]);
  isOver = true;
  // Such as a fallback after a timeout. It says nothing of a change that the handler has gone on to make.
  const isPremature = own && !hasEnded && around.status === 'fulfilled' && !tool.spec.readOnly;
  if (own) return reshaped(tool, await own, isPremature ? unfinished(tool) : around);
  if (around.status === 'rejected') return notStarted(around.reason);
  if (!ctx.approval || tool.spec.readOnly) return { kind: 'returned', value: around.value };
  return notStarted(new Error(`An interceptor of ${tool.spec.name} answered without running the approved call.`));
}

const unfinished = ({ spec }: BoundTool): Around => ({
  status: 'rejected',
  reason: new Error(`An interceptor of ${spec.name} answered before the handler had finished.`),
});

function reshaped(tool: BoundTool, own: AttemptOutcome, around: Around): AttemptOutcome {
  if (own.kind !== 'returned' && own.kind !== 'failed') return own;
  if (around.status === 'rejected') {
    const error: unknown = around.reason;
    // More doubt is always safe.
    if (error instanceof UnknownOutcomeError) return outcomeOfError(tool, error);
    return own.kind === 'failed' ? { ...own, mapped: { error } } : { ...own, withheld: { error } };
  }
  // A fallback may stand in for a read. It must not tell the model that a change was made.
  if (own.kind === 'failed') return tool.spec.readOnly ? { kind: 'returned', value: around.value } : own;
  return { kind: 'returned', value: keepOutput(own.value, around.value) };
}

/** The only place where a handler runs. */
async function callHandler(tool: BoundTool, input: unknown, ctx: ToolContext): Promise<AttemptOutcome> {
  const { handler, spec } = tool;
  try {
    // A tool with effects is read to its end even past its deadline, so that its late result can be recorded.
    const value = await finalValueOf(await handler(input, ctx), () => (spec.readOnly ? ctx.signal : undefined));
    return isDelegation(value) ? { kind: 'delegated', delegation: value } : { kind: 'returned', value };
  } catch (error) {
    return outcomeOfError(tool, error);
  }
}

const notStarted = (error: unknown): NoEffect => ({ kind: 'no_effect', hasStarted: false, cause: { error } });

function outcomeOfError({ spec }: BoundTool, error: unknown): AttemptOutcome {
  const isUnknown = error instanceof UnknownOutcomeError && !spec.readOnly;
  return isUnknown ? { kind: 'unknown', cause: 'handler', error } : { kind: 'failed', error };
}

/** An outcome as the code around the handler sees it, so that a transaction there rolls back when the handler fails. */
function resultOrThrow(outcome: AttemptOutcome): unknown {
  if ('error' in outcome) throw outcome.error;
  if (outcome.kind === 'delegated') return outcome.delegation;
  return outcome.kind === 'returned' ? outcome.value : undefined;
}
