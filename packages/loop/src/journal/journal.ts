import { CountersignError } from '@countersign/core';
import { LOG_FORMAT, type Logged, type NewEvent } from '../log/log-event.js';
import type { Clock } from '../ports/clock.js';
import type { SessionIndex, Store } from '../ports/store.js';
import { fold } from '../state/fold.js';
import { nextStep } from '../state/next-step.js';
import { emptyState, isLeasedToAnother, type SessionState } from '../state/session.js';
import { indexOf } from '../views/session-index.js';

/**
 * Says what to append to the session as it now is: undefined for nothing, and `[]` to write only its index again. It is
 * asked again after a lost append, so it has no effects.
 */
export type Change = (state: SessionState, now: number) => readonly NewEvent[] | undefined;

export type AppendObserver = (events: readonly Logged[], state: SessionState, index: SessionIndex) => void;

/** Shared by the journals of one operation, for as long as it carries their sessions on. */
export interface LeaseTerms {
  /** Who takes the lease when an append leaves the model to be asked. */
  holder: string | undefined;
  /** How long workers should leave a session alone after each append. */
  ms: number;
}

/** One process's view of one session's log, and the only writer of logs. */
export class Journal {
  /** Replaced after a lost append: hold calls by id across an `await`, never by reference. */
  state: SessionState;
  terms: Readonly<LeaseTerms> = { holder: undefined, ms: 0 };
  /** Whether this journal has written the session's index. */
  hasAppended = false;
  /** The state holds events that the store did not take. */
  private stale = false;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    sessionId: string,
    private readonly observe: AppendObserver,
  ) {
    this.state = emptyState(sessionId);
  }

  /** Whether `state` may hold events that the store has not taken, or never will. `refresh` settles that. */
  get isAhead(): boolean {
    return this.stale;
  }

  /** Reads what others have appended. */
  refresh(): Promise<void> {
    return this.inTurn(() => this.read());
  }

  /** Appends what `change` asks for, at the version that it saw. False when it asks for nothing. */
  commit(change: Change): Promise<boolean> {
    return this.inTurn(async () => {
      if (this.stale) await this.read();
      for (;;) {
        const now = this.clock.now();
        const expected = this.state.version;
        const events = change(this.state, now);
        if (!events) return false;
        if (await this.append(events, now)) return true;
        await this.read();
        if (this.state.version <= expected) {
          throw new CountersignError('not_found', `Session ${this.state.id} was removed from the store while in use.`);
        }
      }
    });
  }

  private async append(added: readonly NewEvent[], now: number): Promise<boolean> {
    const { state } = this;
    const expected = state.version;
    const events = added.map((event): Logged => ({ v: LOG_FORMAT, at: now, ...event }));
    // The index commits with the events, so they are folded before the store has taken them.
    this.stale = true;
    for (const event of events) fold(state, event);
    this.attachLease(events, now);
    const index = indexOf(state, events, now, now + this.terms.ms);
    if (!(await this.store.append(state.id, expected, events, index))) return false;
    this.stale = false;
    this.hasAppended = true;
    this.observe(events, state, index);
    return true;
  }

  /** The lease rides on an append that is made anyway. A user's new message takes their own session's from whoever has it. */
  private attachLease(events: readonly Logged[], now: number): void {
    const { state } = this;
    const { holder, ms } = this.terms;
    const last = events.at(-1);
    if (!holder || !last || 'signature' in last || nextStep(state, now) !== 'model') return;
    if (last.type !== 'run.started' && isLeasedToAnother(state, holder, now)) return;
    state.lease = last.lease = { holder, until: now + ms };
  }

  private async read(): Promise<void> {
    const state = this.stale ? emptyState(this.state.id) : this.state;
    const events = await this.store.read(state.id, state.version);
    this.stale = true;
    for (const event of events) fold(state, event as Logged);
    this.state = state;
    this.stale = false;
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(work, work);
    this.queue = result;
    return result;
  }
}
