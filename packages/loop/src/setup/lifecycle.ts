import { CountersignError } from '@countersign/core';

/** Whether a runtime takes work, and what it waits for as it closes. */
export class Lifecycle {
  /** What is drained before new work is refused, such as a worker. None rejects. */
  readonly beforeClose = new Set<() => Promise<void>>();
  /** Called once new work is refused, and before the work that has begun is awaited. */
  readonly whenClosed = new Set<() => void>();
  isClosed = false;
  private readonly busy = new Set<Promise<unknown>>();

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

  async close(): Promise<void> {
    while (this.beforeClose.size > 0) {
      const drains = [...this.beforeClose];
      this.beforeClose.clear();
      await Promise.all(drains.map((drain) => drain()));
    }
    this.isClosed = true;
    for (const notify of this.whenClosed) notify();
    await Promise.allSettled(this.busy);
  }
}
