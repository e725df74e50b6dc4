export type Interruption = 'timeout' | 'cancelled';

/** Settles as `work` does, unless the time runs out or the signal aborts first. The work itself goes on. */
export function race<T>(
  work: Promise<T>,
  ms: number | undefined,
  signal: AbortSignal | undefined,
): Promise<{ value: T } | Interruption> {
  return new Promise((resolve, reject) => {
    const end = (settle: () => void): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
      settle();
    };
    const cancel = (): void => end(() => resolve('cancelled'));
    const timer = ms === undefined ? undefined : setTimeout(() => end(() => resolve('timeout')), ms);
    work.then(
      (value) => end(() => resolve({ value })),
      (error: unknown) => end(() => reject(error)),
    );
    if (signal?.aborted) cancel();
    else signal?.addEventListener('abort', cancel);
  });
}
