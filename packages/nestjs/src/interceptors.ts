import { AsyncResource } from 'node:async_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ExecutionContext, NestInterceptor } from '@nestjs/common';
import { defer, isObservable, lastValueFrom, mergeAll, Subject, takeUntil, type Observable } from 'rxjs';

/** An interceptor failed, although the handler did its work. */
export class FailedAfterHandler extends Error {}

/**
 * Runs `handler` within the interceptors, at most once: one that subscribes again, as `retry` does, gets the first
 * outcome again. It settles only when the handler has, so that a timeout cannot report a failure while work goes on.
 */
export async function intercept(
  interceptors: readonly NestInterceptor[],
  context: ExecutionContext,
  handler: () => Promise<unknown>,
  signal: AbortSignal,
): Promise<unknown> {
  const run = async (): Promise<unknown> => {
    const result = await handler();
    return isObservable(result) ? lastValueFrom(result, { defaultValue: undefined }) : result;
  };
  if (interceptors.length === 0) return run();

  let outcome: Promise<unknown> | undefined;
  let isOver = false;
  const giveUp = new Subject<never>();
  const runOnce = async (): Promise<unknown> => {
    if (!outcome && !isOver && !signal.aborted) return (outcome = run());
    // An endless retry must let the deadline's timer fire, and end with it.
    await nextTurn();
    if (signal.aborted) giveUp.error(signal.reason);
    return outcome ?? Promise.reject(new Error('The call ended before its handler was reached.'));
  };
  const from = (index: number): Observable<unknown> => {
    const interceptor = interceptors[index];
    // Bound, so that an interceptor's AsyncLocalStorage context reaches the handler, as it does in Nest.
    if (!interceptor) return defer(AsyncResource.bind(runOnce));
    const enter = async (): Promise<Observable<unknown>> =>
      interceptor.intercept(context, { handle: () => from(index + 1) });
    return defer(AsyncResource.bind(enter)).pipe(mergeAll());
  };

  const [ending] = await Promise.allSettled([
    lastValueFrom(from(0).pipe(takeUntil(giveUp)), { defaultValue: undefined }),
  ]);
  isOver = true;
  const [handled] = outcome ? await Promise.allSettled([outcome]) : [];
  if (ending.status === 'fulfilled') return ending.value;
  if (handled?.status !== 'fulfilled') throw ending.reason;
  throw new FailedAfterHandler('An interceptor failed.', { cause: ending.reason });
}
