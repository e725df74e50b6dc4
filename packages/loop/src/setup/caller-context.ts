import type { Principal } from '@countersign/core';

/** Sets up the requester's context, such as an `AsyncLocalStorage` store, and returns `next()` from within it. */
export type CallerContext = (principal: Principal | undefined, next: () => Promise<unknown>) => unknown;

/**
 * Runs `work` within the `context` option, at most once however often `next` is called, and gives the work's own
 * result. It rejects if either the work or the context does.
 */
export async function runInContext<T>(
  context: CallerContext,
  principal: Principal | undefined,
  work: () => Promise<T>,
): Promise<T> {
  let result: Promise<T> | undefined;
  let isOver = false;
  const next = async (): Promise<T | undefined> => (isOver ? result : (result ??= work()));
  const [wrapper] = await Promise.allSettled([(async () => context(principal, () => handled(next())))()]);
  isOver = true;
  if (!result) {
    if (wrapper.status === 'rejected') throw wrapper.reason;
    throw new TypeError('context returned without calling next. Return next() from within the context.');
  }
  const value = await result;
  if (wrapper.status === 'rejected') throw wrapper.reason;
  return value;
}

/** A context that does not wait for `next` must not turn a tool's failure into an unhandled rejection. */
function handled<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}
