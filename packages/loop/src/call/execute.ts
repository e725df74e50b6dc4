import { race } from '../ports/race.js';
import { isConclusive, type AttemptOutcome } from './attempt-outcome.js';
import { attempt } from './attempt.js';
import { CallContext } from './call-context.js';
import type { CallSite } from './call-site.js';
import { secureDeadline } from './claim-deadline.js';
import { timeoutOf, type ClaimedCall } from './claim.js';

/** Time for a cancelled handler to finish, or to roll back and say so, before its call is `unknown`. */
const CANCEL_GRACE_MS = 1000;

/** Makes one attempt, within its deadline. It never rejects. */
export async function execute(
  { services, journal, signal, deadlines }: Pick<CallSite, 'services' | 'journal' | 'signal' | 'deadlines'>,
  claimed: ClaimedCall,
  ctx: CallContext,
): Promise<AttemptOutcome> {
  const { call, verdict } = claimed;
  if (!(await secureDeadline(services, journal, claimed)))
    return { kind: 'no_effect', hasStarted: false, cause: 'timeout' };
  if (signal?.aborted) return { kind: 'no_effect', hasStarted: false, cause: 'cancelled' };

  const work = attempt(services, verdict, ctx);
  const first = await race(deadlines, work, timeoutOf(claimed, services.limits), signal);
  if (typeof first !== 'string') return first.value;
  const timedOut = new DOMException(`${call.name} passed its deadline.`, 'TimeoutError');
  CallContext.abort(ctx, first === 'timeout' ? timedOut : signal?.reason);
  if (verdict.tool.spec.readOnly) return { kind: 'no_effect', hasStarted: true, cause: first };
  const last = first === 'cancelled' && (await race(deadlines, work, CANCEL_GRACE_MS));
  if (typeof last === 'object' && isConclusive(last.value)) return last.value;
  return { kind: 'unknown', cause: first, late: work };
}
