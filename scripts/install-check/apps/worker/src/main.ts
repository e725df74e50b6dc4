// One runtime takes a request and its approval. Another, with a worker, hears of it through PostgreSQL and runs it.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineTool } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { postgresStore, startWorker } from '@countersign/store';

const paid: number[] = [];
const errors: unknown[] = [];

const refund = defineTool({
  name: 'refund',
  inputSchema: { amount: Number },
  approval: { approvers: ['manager'] },
  handler: ({ amount }) => void paid.push(amount),
});

const open = () =>
  createRuntime({
    tools: [refund],
    store: postgresStore(process.env.DATABASE_URL!),
    onError: (error) => void errors.push(error),
  });

async function main(): Promise<void> {
  const [web, worker] = [open(), open()];
  // It polls too seldom to find the job, so only the queue's notice can bring it.
  await startWorker(worker, { pollIntervalMs: 60_000 });
  const call = await web.call({ name: 'refund', arguments: { amount: 250 }, principal: { id: 'ana' } });
  assert.ok(call.status === 'waiting', call.content);
  await web.approvals.approve(call.approvalId, { by: { id: 'max', roles: ['manager'] } });
  for (let tries = 0; paid.length === 0 && tries < 400; tries++) await sleep(50);
  await Promise.all([web.close(), worker.close()]);
  assert.deepEqual({ paid, errors }, { paid: [250], errors: [] });
}

void main();
