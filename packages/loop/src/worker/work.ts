import type { ErrorCode } from '@countersign/core';
import type { QueueClient } from '../ports/queue.js';
import type { ToolRuntime } from '../runtime.js';
import type { Environment } from '../setup/environment.js';
import { inCleanContext } from './clean-context.js';

const REMINDER_MS = 60_000;

export function workOf(
  runtime: ToolRuntime,
  env: Environment,
  settings: Pick<QueueClient, 'concurrency' | 'pollIntervalMs'>,
): QueueClient {
  let reportedAt = -Infinity;
  return {
    ...settings,
    leaseMs: Math.max(env.limits.timeoutMs, 1000),
    report: (error) => void env.report(error),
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
