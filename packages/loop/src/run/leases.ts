import type { Change, LeaseTerms } from '../journal/journal.js';
import type { Lease, SessionOpened } from '../log/log-event.js';
import { nextStep } from '../state/next-step.js';
import type { SessionState } from '../state/session.js';
import type { Operation } from './operation.js';

/** Tells others that this process is alive, while a slow model or check keeps it from appending. Gives a way to stop. */
export function keepRenewing({ services: { clock, report }, tree, terms }: Operation): () => void {
  const schedule = (): (() => void) => clock.setTimer(terms.ms / 2, renew, { isBackground: true });
  let stop = schedule();
  function renew(): void {
    stop = schedule();
    for (const journal of tree.all) {
      journal
        .commit((state, now) => {
          if (!terms.holder) return undefined;
          if (state.lease?.holder === terms.holder) return [leaseTaken(state, terms, now)];
          return nextStep(state, now) ? [] : undefined;
        })
        .catch((error: unknown) => report(error, { sessionId: journal.state.id }));
    }
  }
  return () => stop();
}

export const leaseTaken = (state: SessionState, { holder, ms }: LeaseTerms, now: number): SessionOpened =>
  leaseEvent(state, { holder: holder!, until: now + ms });

/** With no `lease`, it gives the lease up. */
function leaseEvent({ kind, principal, keyed, parent }: SessionState, lease?: Lease): SessionOpened {
  const session = { kind, ...(principal && { principal }), ...(keyed && { keyed }), ...(parent && { parent }) };
  return { type: 'session.opened', ...session, ...(lease && { lease }) };
}

/**
 * Gives up what the operation still holds, so that others need not wait for it to lapse. After a failure, workers
 * still stay away for a lease, or one that fails each time would make its own session due again at once.
 */
export async function giveUpLeases({ services, tree, terms }: Operation, hasFailed: boolean): Promise<void> {
  const { holder } = terms;
  terms.holder = undefined;
  if (!hasFailed) terms.ms = 0;
  for (const journal of tree.all) {
    const isHeld = ({ lease }: SessionState): boolean => lease !== undefined && lease.holder === holder;
    const hasWorkLeft = (state: SessionState, now: number): boolean =>
      !hasFailed && journal.hasAppended && nextStep(state, now) !== undefined;
    // After a failed append, the state does not tell whether the lease is still held.
    if (!journal.isAhead && !isHeld(journal.state) && !hasWorkLeft(journal.state, services.clock.now())) continue;
    const change: Change = (state, now) =>
      isHeld(state) ? [leaseEvent(state)] : hasWorkLeft(state, now) ? [] : undefined;
    // It is kept for when the store is back, and does not replace the operation's own result or error.
    await services.unsaved.save(journal, change).catch(() => {});
  }
  terms.ms = 0;
}
