import type { Clock } from '../ports/clock.js';
import type { Change, Journal } from './journal.js';

const RETRY_MS = 1000;

interface Unsaved {
  readonly journal: Journal;
  readonly change: Change;
  /** What must follow the change. If it fails, both are tried again. */
  readonly afterSaved?: (() => Promise<void> | undefined) | undefined;
}

async function store({ journal, change, afterSaved }: Unsaved): Promise<void> {
  await journal.commit(change);
  await afterSaved?.();
}

/** Results that the store would not take. They are offered again, so that an outage does not make a known outcome unknown. */
export class UnsavedResults {
  private readonly results = new Set<Unsaved>();
  private stopTimer: (() => void) | undefined;
  private isClosed = false;

  constructor(private readonly clock: Clock) {}

  /** Rejects if the store does, and keeps the change for later. */
  async save(journal: Journal, change: Change, afterSaved?: Unsaved['afterSaved']): Promise<void> {
    try {
      await store({ journal, change, afterSaved });
    } catch (error) {
      this.keep(journal, change, afterSaved);
      throw error;
    }
  }

  /** Keeps a change for when the store is back. */
  keep(journal: Journal, change: Change, afterSaved?: Unsaved['afterSaved']): void {
    this.results.add({ journal, change, afterSaved });
    this.retryLater();
  }

  /** Saves what is kept for one session, or for all, and says whether there was any. Rejects if the store still fails. */
  async flush(sessionId?: string): Promise<boolean> {
    if (this.results.size === 0) return false;
    const due = [...this.results].filter(({ journal }) => sessionId === undefined || journal.state.id === sessionId);
    // Each is tried, so that one which the store will never take does not hold back the rest.
    const tries = await Promise.allSettled(
      due.map((unsaved) => store(unsaved).then(() => this.results.delete(unsaved))),
    );
    for (const tried of tries) if (tried.status === 'rejected') throw tried.reason;
    return due.length > 0;
  }

  /** One last try. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.stopTimer?.();
    await this.flush();
  }

  private retryLater(): void {
    if (this.stopTimer || this.isClosed) return;
    const retry = (): void => {
      this.stopTimer = undefined;
      this.flush().catch(() => this.retryLater());
    };
    this.stopTimer = this.clock.setTimer(RETRY_MS, retry, { isBackground: true });
  }
}
