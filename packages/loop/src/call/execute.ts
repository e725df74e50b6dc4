import { UnknownOutcomeError } from '@countersign/core';
import type { CallStarted } from '../log/log-event.js';
import { race, type Interruption } from '../ports/race.js';
import type { Drive } from '../run/drive.js';
import { CallContext } from './call-context.js';
import type { ClearedCall } from './claim.js';

export type Ending = { readonly returned: unknown } | { readonly threw: unknown };

export type Execution = { readonly ctx: CallContext } & (
  | { readonly ending: Ending }
  | { readonly interrupted: Interruption; readonly late: Promise<Ending> }
  | { readonly skipped: Interruption }
);

/** A context may hold a transaction, whose failed commit leaves the effect in doubt. */
const contextFailed = (cause: unknown): Error =>
  new UnknownOutcomeError('context failed after the handler had returned.', { cause });

/** The only place where a handler runs. It never rejects. */
export async function execute(drive: Drive, { call, verdict }: ClearedCall, started: CallStarted): Promise<Execution> {
  const ctx = new CallContext(drive, call, verdict.principal);
  const remainingMs = started.deadline - Date.now();
  // After a claim this slow, others may already have called it unknown, and an operator may have settled it.
  if (remainingMs <= 0) return { ctx, skipped: 'timeout' };
  if (drive.signal?.aborted) return { ctx, skipped: 'cancelled' };

  const { handler } = verdict.tool;
  const work = (async (): Promise<Ending> => {
    try {
      const run = async (): Promise<unknown> => handler(verdict.input, ctx);
      return { returned: await drive.env.runAs(verdict.principal, run, contextFailed) };
    } catch (threw) {
      return { threw };
    }
  })();
  const first = await race(work, remainingMs, drive.signal);
  if (typeof first !== 'string') return { ctx, ending: first.value };
  const timedOut = new DOMException(`${call.name} passed its deadline.`, 'TimeoutError');
  CallContext.abort(ctx, first === 'timeout' ? timedOut : drive.signal?.reason);
  return { ctx, interrupted: first, late: work };
}
