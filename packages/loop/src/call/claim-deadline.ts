import type { Journal } from '../journal/journal.js';
import type { Needs } from '../setup/services.js';
import { isClaimedBy, phaseOf } from '../state/call.js';
import type { SessionState } from '../state/session.js';
import { timeoutOf, type ClaimedCall } from './claim.js';
import { errorContextOf } from './mask-error.js';

/** How much of a handler's time may have gone by in the log before it starts: a twentieth, or more of a very short one. */
const mayLoseMs = (timeoutMs: number): number => Math.max(timeoutMs / 20, Math.min(timeoutMs / 4, 50));
const MAX_EXTENSIONS = 3;

/**
 * A handler's time begins when it starts, but the deadline that other processes go by was set before the claim
 * committed. After a slow commit it is moved. Gives the handler's time, which never outlasts that deadline, or undefined
 * if it must not start: others may call it unknown at any moment, or already have.
 */
export async function secureDeadline(
  { clock, limits, report }: Needs<'clock' | 'limits' | 'report'>,
  journal: Journal,
  claimed: ClaimedCall,
): Promise<number | undefined> {
  const { call, started } = claimed;
  const timeoutMs = timeoutOf(claimed, limits);
  const deadlineIn = ({ calls }: SessionState): number | undefined => {
    const latest = calls.get(call.id);
    return isClaimedBy(latest, started) && phaseOf(latest) === 'running' ? latest.started!.deadline : undefined;
  };
  let allowanceMs = 0;
  for (let extensions = 0; ; extensions++) {
    const deadline = deadlineIn(journal.state);
    if (deadline === undefined) return undefined;
    const lostMs = clock.now() + timeoutMs - deadline;
    if (lostMs <= mayLoseMs(timeoutMs)) return timeoutMs - Math.max(lostMs, 0);
    if (extensions === MAX_EXTENSIONS) return undefined;
    // The next commit may be as slow. But if this process dies, others wait all of this time before they notice.
    allowanceMs = Math.min(allowanceMs + lostMs, limits.leaseMs);
    try {
      await journal.commit((state, now) =>
        deadlineIn(state) === undefined
          ? undefined
          : [{ type: 'call.extended', callId: call.id, deadline: now + timeoutMs + allowanceMs }],
      );
    } catch (error) {
      report(error, errorContextOf(call));
      return undefined;
    }
  }
}
