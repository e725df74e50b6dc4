import { CountersignError } from '@countersign/core';
import type { ToolRuntime } from '@countersign/loop';
import { environmentOf } from '@countersign/loop/internal';
import { postgresHandleOf } from '../postgres-handle.js';
import { pollStore } from './poll-store.js';
import { runQueue } from './run-queue.js';
import { stopWithRuntime } from './stop-with-runtime.js';
import { isCoded, workOf, type Stop } from './work.js';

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
  const env = environmentOf(runtime);
  const { concurrency = 10, pollIntervalMs = 1000 } = options;
  requireCount('concurrency', concurrency, 1000);
  requireCount('pollIntervalMs', pollIntervalMs, MAX_TIMER_MS);
  const work = workOf(runtime, env, { concurrency, pollIntervalMs });
  const postgres = postgresHandleOf(env.store);

  const starting = requireOpen(runtime).then(() => (postgres ? runQueue(work, postgres) : pollStore(work)));
  let stopping: Promise<void> | undefined;
  const stop: Stop = () =>
    (stopping ??= starting
      .then(
        (drain) => drain(),
        () => {},
      )
      .finally(() => forget()));
  const forget = stopWithRuntime(runtime, stop);
  try {
    await starting;
  } catch (error) {
    forget();
    throw error;
  }
  return { stop };
}

function requireCount(name: string, value: number, most: number): void {
  if (Number.isInteger(value) && value >= 1 && value <= most) return;
  throw new CountersignError('invalid_setup', `startWorker: ${name} must be a whole number from 1 to ${most}.`);
}

/** No session has the empty id, so an open runtime answers "not found" without asking its store. */
async function requireOpen(runtime: ToolRuntime): Promise<void> {
  await runtime.resume('').catch((error: unknown) => {
    if (!isCoded(error, 'not_found')) throw error;
  });
}
