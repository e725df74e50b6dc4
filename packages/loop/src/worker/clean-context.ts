import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks';

// Node has no way to leave every AsyncLocalStorage at once. When this module loads, no request has entered one.
const asAtLoad = AsyncLocalStorage.snapshot();

/** Runs `work` outside the async context of whichever request happened to start or wake the worker. */
export function inCleanContext<T>(work: () => T): T {
  // A resource of its own, because `enterWith` would otherwise leave its store on the shared snapshot.
  return asAtLoad(() => new AsyncResource('CountersignWorker').runInAsyncScope(work));
}
