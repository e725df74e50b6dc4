import type { Clock } from './clock.js';

export type Interruption = 'timeout' | 'cancelled';

/** Settles as `work` does, unless the time runs out or the signal aborts first. The work itself goes on. */
export function race<T>(
  clock: Pick<Clock, 'setTimer'>,
  work: Promise<T>,
  ms: number | undefined,
  signal?: AbortSignal,
): Promise<{ value: T } | Interruption> {
  return new Promise((resolve, reject) => {
    const end = (settle: () => void): void => {
      stopTimer?.();
      signal?.removeEventListener('abort', cancel);
      settle();
    };
    const cancel = (): void => end(() => resolve('cancelled'));
    const stopTimer = ms === undefined ? undefined : clock.setTimer(ms, () => end(() => resolve('timeout')));
    work.then(
      (value) => end(() => resolve({ value })),
      (error: unknown) => end(() => reject(error)),
    );
    if (signal?.aborted) cancel();
    else signal?.addEventListener('abort', cancel);
  });
}
