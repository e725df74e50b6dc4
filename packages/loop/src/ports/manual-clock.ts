import { setImmediate as nextTurn } from 'node:timers/promises';
import { parseDuration } from '@countersign/core/internal';
import { systemClock, type Clock } from './clock.js';

export interface ManualClock extends Clock {
  /** Moves time on by milliseconds, or by text such as `'2d'`, firing the timers on the way in their order. */
  advance(duration: string | number): Promise<void>;
}

interface Timer {
  readonly at: number;
  readonly fire: () => void;
}

/** A clock that moves only when it is told to, for testing deadlines, leases and expiry without waiting. */
export function manualClock(start: number = systemClock.now()): ManualClock {
  let now = start;
  const timers = new Set<Timer>();
  const firstDueBy = (end: number): Timer | undefined =>
    [...timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at)[0];
  return {
    now: () => now,
    setTimer(ms, fire) {
      if (ms <= 0) return systemClock.setTimer(0, fire);
      const timer = { at: now + ms, fire };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    async advance(duration) {
      const end = now + parseDuration(duration, 'The duration');
      // Each turn lets the work that is ready go on, and set its own timers, before time moves.
      await nextTurn();
      for (let timer = firstDueBy(end); timer; timer = firstDueBy(end)) {
        timers.delete(timer);
        now = Math.max(now, timer.at);
        timer.fire();
        await nextTurn();
      }
      now = Math.max(now, end);
    },
  };
}
