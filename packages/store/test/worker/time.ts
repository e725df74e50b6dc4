import type { Clock } from '@countersign/loop';
import { manualClock } from '@countersign/loop/testing';
import { POLL_MS, sleep, until } from './site.js';

/** How time goes by in a test of a deadline, an expiry or a backoff. */
export interface Time {
  readonly clock?: Clock;
  pass(ms: number): Promise<void>;
  until(holds: () => unknown): Promise<void>;
}

/** For graphile-worker, which keeps its own timers. */
export const realTime = (): Time => ({ pass: sleep, until });

export function manualTime(): Time {
  const clock = manualClock();
  // A worker polls only as its clock moves.
  return { clock, pass: clock.advance, until: (holds) => until(() => clock.advance(POLL_MS).then(holds)) };
}
