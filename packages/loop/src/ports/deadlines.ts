import type { Clock } from './clock.js';

interface Deadline {
  readonly at: number;
  readonly fire: () => void;
}

/** Many deadlines on one timer. Nearly all are met, and a timer of its own would cost each more than its work does. */
export class Deadlines implements Pick<Clock, 'setTimer'> {
  private pending: Deadline[] = [];
  private timerAt = Infinity;
  private stopTimer: (() => void) | undefined;

  constructor(private readonly clock: Clock) {}

  setTimer(ms: number, fire: () => void): () => void {
    const now = this.clock.now();
    const deadline = { at: now + ms, fire };
    this.pending.push(deadline);
    this.wakeBy(deadline.at, now);
    return () => void (this.pending = this.pending.filter((other) => other !== deadline));
  }

  /** Stops the timer, which outlasts the deadlines that were met. Call it when none is pending. */
  rest(): void {
    this.stopTimer?.();
    this.timerAt = Infinity;
  }

  private wakeBy(at: number, now: number): void {
    if (at >= this.timerAt) return;
    this.stopTimer?.();
    this.timerAt = at;
    // A timer can fire a moment before the clock shows its time.
    this.stopTimer = this.clock.setTimer(at - now, () => this.wake(Math.max(at, this.clock.now())));
  }

  private wake(now: number): void {
    this.timerAt = Infinity;
    const due = this.pending.filter(({ at }) => at <= now);
    this.pending = this.pending.filter(({ at }) => at > now);
    for (const { at } of this.pending) this.wakeBy(at, now);
    for (const { fire } of due) fire();
  }
}
