import type { QueueClient, Stop } from '../ports/queue.js';
import type { Environment } from '../setup/environment.js';

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 300_000;

/** A session that has just been resumed, and is left alone until `until` even if the store still lists it. */
interface Rest {
  readonly failures: number;
  readonly until: number;
}

/** Works from the store's own index of due sessions. Rejects if the store cannot be read at all. */
export async function pollStore(env: Pick<Environment, 'store' | 'dueListeners'>, work: QueueClient): Promise<Stop> {
  await env.store.listDue(Date.now(), 1);
  const poller = new Poller(env, work);
  return () => poller.stop();
}

class Poller {
  private readonly running = new Map<string, Promise<void>>();
  private readonly resting = new Map<string, Rest>();
  /** Running sessions that this process has made due again, perhaps too late for the resume to see. */
  private readonly woken = new Set<string>();
  private timer: NodeJS.Timeout | undefined;
  private wakeAt = Infinity;
  private polling: Promise<void> | undefined;
  private isStopped = false;

  constructor(
    private readonly env: Pick<Environment, 'store' | 'dueListeners'>,
    private readonly work: QueueClient,
  ) {
    env.dueListeners.add(this.onDue);
    this.wake(Date.now());
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    this.env.dueListeners.delete(this.onDue);
    clearTimeout(this.timer);
    await this.polling;
    await Promise.all(this.running.values());
  }

  private readonly onDue = (sessionId: string, dueAt: number): void => {
    if (dueAt <= Date.now()) {
      if (this.running.has(sessionId)) this.woken.add(sessionId);
      else this.resting.delete(sessionId);
    }
    this.wake(dueAt);
  };

  /** Polls no later than `at`, and never twice at once. */
  private wake(at: number): void {
    if (this.isStopped || at >= this.wakeAt) return;
    this.wakeAt = at;
    if (!this.polling) this.setTimer();
  }

  private setTimer(): void {
    if (this.isStopped) return;
    clearTimeout(this.timer);
    const delay = Math.max(0, Math.min(this.wakeAt - Date.now(), this.work.pollIntervalMs));
    this.timer = setTimeout(() => {
      // A timer can fire a moment before the clock shows its time.
      if (this.wakeAt <= Date.now()) this.wakeAt = Infinity;
      this.polling = this.poll()
        .catch((error: unknown) => this.work.reportOutage(error))
        .finally(() => {
          this.polling = undefined;
          this.wakeAt = Math.min(this.wakeAt, Date.now() + this.work.pollIntervalMs);
          this.setTimer();
        });
    }, delay);
  }

  private async poll(): Promise<void> {
    const { concurrency } = this.work;
    if (this.running.size >= concurrency) return;
    // Resting sessions are the earliest due, so the listing must reach past them.
    const limit = concurrency + this.resting.size;
    const rested = [...this.resting];
    const now = Date.now();
    const due = await this.env.store.listDue(now, limit);
    if (this.isStopped) return;

    const listed = new Set(due);
    for (const [id, rest] of rested) {
      const hasMovedOn = !listed.has(id) && (rest.failures === 0 || due.length < limit);
      if (hasMovedOn && this.resting.get(id) === rest) this.resting.delete(id);
    }
    const failuresOf = (id: string): number => this.resting.get(id)?.failures ?? 0;
    due
      .filter((id) => !this.running.has(id) && (this.resting.get(id)?.until ?? 0) <= now)
      .sort((a, b) => failuresOf(a) - failuresOf(b))
      .slice(0, concurrency - this.running.size)
      .forEach((id) => this.running.set(id, this.resume(id, failuresOf(id))));
  }

  private async resume(sessionId: string, failures: number): Promise<void> {
    const hasFailed = (await this.work.resume(sessionId)) !== undefined;
    const isWoken = this.woken.delete(sessionId);
    const now = Date.now();
    const rest = hasFailed
      ? { failures: failures + 1, until: now + Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS) }
      : { failures: 0, until: isWoken ? now : now + this.work.pollIntervalMs };
    this.resting.set(sessionId, rest);
    this.running.delete(sessionId);
    this.wake(now);
  }
}
