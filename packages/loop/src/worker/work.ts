import type { ErrorCode } from '@countersign/core';
import type { QueueClient } from '../ports/queue.js';
import type { ToolRuntime } from '../runtime.js';
import type { Needs } from '../setup/services.js';
import { inCleanContext } from './clean-context.js';

const REMINDER_MS = 60_000;

export function workOf(
  runtime: ToolRuntime,
  services: Needs<'limits' | 'report'>,
  settings: Pick<QueueClient, 'concurrency' | 'pollIntervalMs'>,
): QueueClient {
  let reportedAt = -Infinity;
  return {
    ...settings,
    leaseMs: services.limits.leaseMs,
    report: (error) => void services.report(error),
    resume: (sessionId) =>
      inCleanContext(() => runtime.resume(sessionId)).then(
        () => undefined,
        // A session that has been removed needs nothing more.
        (error: unknown) => (isCoded(error, 'not_found') ? undefined : services.report(error, { sessionId })),
      ),
    reportOutage(error) {
      if (performance.now() - reportedAt < REMINDER_MS) return;
      reportedAt = performance.now();
      services.report(error);
    },
  };
}

function isCoded(error: unknown, code: ErrorCode): boolean {
  return (error as { code?: unknown } | null | undefined)?.code === code;
}
