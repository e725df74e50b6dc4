import { kindOf } from '@countersign/core/internal';

interface Subscribable {
  subscribe(observer: { next(value: unknown): void; error(error: unknown): void; complete(): void }): {
    unsubscribe(): void;
  };
}

/**
 * A handler's result. A generator or an Observable does nothing until it is read, so it is read to its end, and gives
 * its last value. `stopSignal` is asked for only then, and gives a signal if the reading may be broken off.
 */
export function finalValueOf(returned: unknown, stopSignal: () => AbortSignal | undefined): unknown {
  if (typeof returned !== 'object' || returned === null) return returned;
  if (kindOf(returned).endsWith('Generator')) return lastYielded(returned as AsyncGenerator, stopSignal());
  return isObservable(returned) ? lastEmitted(returned, stopSignal()) : returned;
}

function isObservable(value: object): value is Subscribable {
  const mark = (Symbol as { observable?: symbol }).observable ?? '@@observable';
  return typeof (value as Subscribable).subscribe === 'function' && (mark in value || '@@observable' in value);
}

/** What it returns, or else what it last yielded. */
async function lastYielded(generator: AsyncGenerator, signal: AbortSignal | undefined): Promise<unknown> {
  let last: unknown;
  for (;;) {
    const { done, value } = await (signal?.aborted ? generator.return(undefined) : generator.next());
    if (done) return value === undefined ? last : value;
    last = value;
  }
}

function lastEmitted(observable: Subscribable, signal: AbortSignal | undefined): Promise<unknown> {
  return new Promise((resolve, reject) => {
    let last: unknown;
    const subscription = observable.subscribe({
      next: (value) => void (last = value),
      error: reject,
      complete: () => resolve(last),
    });
    signal?.addEventListener('abort', () => (subscription.unsubscribe(), reject(signal.reason)), { once: true });
  });
}
