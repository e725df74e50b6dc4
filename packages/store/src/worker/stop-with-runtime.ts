import type { ToolRuntime } from '@countersign/loop';
import type { Stop } from './work.js';

const workersOf = new WeakMap<ToolRuntime, Set<Stop>>();

/**
 * Makes `runtime.close()` drain a worker first, and gives the function that undoes that. It cannot wait until the store
 * closes: a pool does not end while the queue listens on one of its connections.
 */
export function stopWithRuntime(runtime: ToolRuntime, stop: Stop): () => void {
  const workers = workersOf.get(runtime) ?? watchClose(runtime);
  workers.add(stop);
  return () => void workers.delete(stop);
}

function watchClose(runtime: ToolRuntime): Set<Stop> {
  const workers = new Set<Stop>();
  workersOf.set(runtime, workers);
  const close = runtime.close.bind(runtime);
  runtime.close = async (): Promise<void> => {
    while (workers.size > 0) await Promise.allSettled(Array.from(workers, (stop) => stop()));
    await close();
  };
  return workers;
}
