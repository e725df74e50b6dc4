import type { ErrorCode } from '@countersign/core';
import type { ToolRuntime } from '../runtime.js';
import type { Environment } from '../setup/environment.js';
import { inCleanContext } from './clean-context.js';

/** Drains a worker. It does not reject. */
export type Stop = () => Promise<void>;

/** What a worker needs, however it learns that a session is due. */
export interface Work {
  readonly env: Environment;
  readonly concurrency: number;
  readonly pollIntervalMs: number;
  /** Gives the id under which a failure was reported, or nothing after a success. It does not reject. */
  resume(sessionId: string): Promise<string | undefined>;
  /** Reports that the store cannot be reached: once, and then once a minute for as long as that lasts. */
  reportOutage(error: unknown): void;
}

/** On a store with a queue of its own: the `Queue` that a worker uses in place of polling. */
export const QUEUE: unique symbol = Symbol.for('countersign.queue');

/** Rejects if it cannot be set up. */
export type Queue = (work: Work) => Promise<Stop>;

const REMINDER_MS = 60_000;

export function workOf(
  runtime: ToolRuntime,
  env: Environment,
  settings: Pick<Work, 'concurrency' | 'pollIntervalMs'>,
): Work {
  let reportedAt = -Infinity;
  return {
    ...settings,
    env,
    resume: (sessionId) =>
      inCleanContext(() => runtime.resume(sessionId)).then(
        () => undefined,
        // A session that has been removed needs nothing more.
        (error: unknown) => (isCoded(error, 'not_found') ? undefined : env.report(error, { sessionId })),
      ),
    reportOutage(error) {
      if (performance.now() - reportedAt < REMINDER_MS) return;
      reportedAt = performance.now();
      env.report(error);
    },
  };
}

function isCoded(error: unknown, code: ErrorCode): boolean {
  return (error as { code?: unknown } | null | undefined)?.code === code;
}
