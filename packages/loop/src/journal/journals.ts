import { isSessionId } from '../log/ids.js';
import type { Clock } from '../ports/clock.js';
import type { Store } from '../ports/store.js';
import type { EventListener } from '../views/public-events.js';
import { Journal, type AppendObserver } from './journal.js';
import { notFound } from './not-found.js';

/** Opens sessions' logs. What a journal appends is announced to the runtime, and to the `listener` that it was given. */
export class Journals {
  constructor(
    readonly store: Store,
    private readonly clock: Clock,
    private readonly observerFor: (listener: EventListener | undefined) => AppendObserver,
  ) {}

  /** A journal that has read nothing yet. */
  create(sessionId: string, listener?: EventListener): Journal {
    return new Journal(this.store, this.clock, sessionId, this.observerFor(listener));
  }

  /** Undefined if there is no such session. */
  async find(sessionId: unknown, listener?: EventListener): Promise<Journal | undefined> {
    if (!isSessionId(sessionId)) return undefined;
    const journal = this.create(sessionId, listener);
    await journal.refresh();
    return journal.state.version > 0 ? journal : undefined;
  }

  /** Throws `not_found` if there is no such session. */
  async open(sessionId: unknown, listener?: EventListener): Promise<Journal> {
    const journal = await this.find(sessionId, listener);
    if (!journal) throw notFound('session', sessionId);
    return journal;
  }
}
