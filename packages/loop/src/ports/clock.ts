/** The runtime's only source of time: deadlines, leases, expiry, retries and the times in the log. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Calls `fire` once, after `ms`, and gives a function that cancels it. A background timer lets the process exit. */
  setTimer(ms: number, fire: () => void, options?: { readonly isBackground?: boolean }): () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  setTimer(ms, fire, options) {
    const timer = setTimeout(fire, ms);
    if (options?.isBackground) timer.unref();
    return () => clearTimeout(timer);
  },
};
