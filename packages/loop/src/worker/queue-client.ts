import { CountersignError } from '@countersign/core';
import type { QueueClient, Resumed } from '../ports/queue.js';
import { finishRun } from '../run/finish.js';
import { isLeftToOthers } from '../run/other-workers.js';
import { startResume } from '../run/resume.js';
import type { Services } from '../setup/services.js';
import { inCleanContext } from './clean-context.js';

const REMINDER_MS = 60_000;

export function createQueueClient(
  services: Services,
  settings: Pick<QueueClient, 'concurrency' | 'pollIntervalMs'>,
): QueueClient {
  const { limits, clock, report } = services;
  let reportedAt = -Infinity;
  return {
    ...settings,
    leaseMs: limits.leaseMs,
    report: (error) => void report(error),
    resume: (sessionId) => inCleanContext(() => resumeAsWorker(services, sessionId)),
    reportOutage(error) {
      if (clock.now() - reportedAt < REMINDER_MS) return;
      reportedAt = clock.now();
      report(error);
    },
  };
}

async function resumeAsWorker(services: Services, sessionId: string): Promise<Resumed> {
  try {
    return await services.lifecycle.track(async () => {
      const operation = await startResume(services, sessionId, {}, { isWorker: true });
      await finishRun(operation);
      return { isLeftToOthers: isLeftToOthers(operation.entry.state) };
    });
  } catch (error) {
    // A session that has been removed needs nothing more.
    const isRemoved = error instanceof CountersignError && error.code === 'not_found';
    return isRemoved ? {} : { errorId: services.report(error, { sessionId }) };
  }
}
