import { AsyncResource } from 'node:async_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ExecutionContext, NestInterceptor } from '@nestjs/common';
import { defer, lastValueFrom, mergeAll, Subject, takeUntil, type Observable } from 'rxjs';

/**
 * Runs the interceptors around `handle`, which the runtime supplies. That runs the handler once: an interceptor that
 * subscribes again, as `retry` does, gets the first outcome again.
 */
export function runInterceptors(
  interceptors: readonly NestInterceptor[],
  context: ExecutionContext,
  handle: () => Promise<unknown>,
  signal: AbortSignal,
): Promise<unknown> {
  let isRepeat = false;
  const giveUp = new Subject<never>();
  const reachHandler = async (): Promise<unknown> => {
    // An endless retry must let the deadline's timer fire, and end with it.
    if (isRepeat) await nextTurn();
    if (isRepeat && signal.aborted) giveUp.error(signal.reason);
    isRepeat = true;
    return handle();
  };
  const from = (index: number): Observable<unknown> => {
    const interceptor = interceptors[index];
    // Bound, so that an interceptor's AsyncLocalStorage context reaches the handler, as it does in Nest.
    if (!interceptor) return defer(AsyncResource.bind(reachHandler));
    const enter = async (): Promise<Observable<unknown>> =>
      interceptor.intercept(context, { handle: () => from(index + 1) });
    return defer(AsyncResource.bind(enter)).pipe(mergeAll());
  };
  return lastValueFrom(from(0).pipe(takeUntil(giveUp)), { defaultValue: undefined });
}
