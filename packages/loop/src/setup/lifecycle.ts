import { CountersignError } from '@countersign/core';
import type { Clock } from '../ports/clock.js';
import { race } from '../ports/race.js';

/** Whether a runtime takes work, and what it waits for as it closes. */
export class Lifecycle {
  /** What is drained before new work is refused, such as a worker. None rejects. */
  readonly beforeClose = new Set<() => Promise<void>>();
  /** Called once new work is refused, and before the work that has begun is awaited. */
  readonly whenClosed = new Set<() => void>();
  isClosed = false;
  private readonly busy = new Set<Promise<unknown>>();
  private readonly late = new Set<Promise<unknown>>();

  /** Runs `work`, which `close` then waits for. */
  async track<T>(work: () => Promise<T>): Promise<T> {
    if (this.isClosed) throw new CountersignError('closed', 'This runtime is closed.');
    const result = work();
    this.busy.add(result);
    try {
      return await result;
    } finally {
      this.busy.delete(result);
    }
  }

  /** Notes work that nobody waits for and that may never end, such as a handler past its deadline. It must not reject. */
  trackLate(work: Promise<unknown>): void {
    this.late.add(work);
    void work.then(() => this.late.delete(work));
  }

  async close(clock: Clock, lateTimeoutMs: number): Promise<void> {
    while (this.beforeClose.size > 0) {
      const drains = [...this.beforeClose];
      this.beforeClose.clear();
      await Promise.all(drains.map((drain) => drain()));
    }
    this.isClosed = true;
    for (const notify of this.whenClosed) notify();
    await Promise.allSettled(this.busy);
    await race(clock, Promise.all(this.late), lateTimeoutMs);
  }
}
