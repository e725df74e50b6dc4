import { CountersignError } from '@countersign/core';
import { QUEUE, type Queue, type Stop } from '../ports/queue.js';
import { servicesOf, type ToolRuntime } from '../runtime.js';
import { pollStore } from './poll-store.js';
import { workOf } from './work.js';

export interface WorkerOptions {
  /** How many sessions are carried on at once. Default: 10. */
  readonly concurrency?: number;
  /** How often to look for work that nothing has announced, such as a request that expires. Default: 1,000. */
  readonly pollIntervalMs?: number;
}

export interface Worker {
  /** Takes no more sessions, and waits until those that it has are finished or wait. The runtime stays open. */
  stop(): Promise<void>;
}

/** Past this, a timer fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * Resumes each session when it is due: decided, enqueued, expired, or left by a process that died. It keeps the process
 * alive until it is stopped or the runtime is closed. Failures go to the runtime's `onError`.
 */
export async function startWorker(runtime: ToolRuntime, options: WorkerOptions = {}): Promise<Worker> {
  const services = servicesOf(runtime);
  const { concurrency = 10, pollIntervalMs = 1000 } = options;
  requireCount('concurrency', concurrency, 1000);
  requireCount('pollIntervalMs', pollIntervalMs, MAX_TIMER_MS);
  const work = workOf(runtime, services, { concurrency, pollIntervalMs });
  const queue = (services.store as { [QUEUE]?: Queue })[QUEUE] ?? ((client) => pollStore(services, client));

  if (services.lifecycle.isClosed) throw new CountersignError('closed', 'startWorker: this runtime is closed.');
  const starting = queue(work);
  let stopping: Promise<void> | undefined;
  const stop: Stop = () =>
    (stopping ??= starting
      .then(
        (drain) => drain(),
        () => {},
      )
      .finally(() => services.lifecycle.beforeClose.delete(stop)));
  // Before the store closes: a pool does not end while the queue listens on one of its connections.
  services.lifecycle.beforeClose.add(stop);
  try {
    await starting;
  } catch (error) {
    services.lifecycle.beforeClose.delete(stop);
    throw error;
  }
  return { stop };
}

function requireCount(name: string, value: number, most: number): void {
  if (Number.isInteger(value) && value >= 1 && value <= most) return;
  throw new CountersignError('invalid_setup', `startWorker: ${name} must be a whole number from 1 to ${most}.`);
}
