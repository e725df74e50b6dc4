// What the child processes share. They import the built packages, as an application does.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineTool } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { postgresStore, sqliteStore } from '@countersign/store';

export const settings = JSON.parse(process.argv[2]);
export const clerk = { id: 'clerk', tenant: 'north' };
export const manager = { id: `manager${process.pid}`, roles: ['manager'], tenant: 'north' };

export const store = settings.url ? postgresStore(settings.url) : sqliteStore(join(settings.folder, 'log.db'));

// The channel closes when the test process ends, however it ends.
process.on('disconnect', () => process.exit(1));
process.channel.unref();

/** One synchronous write: the line survives SIGKILL, and is not mixed with another process's. */
export function record(file, entry) {
  appendFileSync(join(settings.folder, file), `${JSON.stringify(entry)}\n`);
}

export function openDesk({ model, timeoutMs = 120_000, leaseMs = 120_000 } = {}) {
  const refund = defineTool({
    name: 'refund',
    timeoutMs,
    inputSchema: { order: String, amount: Number },
    approval: { when: ({ amount }) => amount > 100, approvers: ['manager'], editable: ['amount'] },
    handler(input) {
      record('ledger', input);
      return { paid: input.amount };
    },
  });
  const onError = (error) => record('errors', String(error?.stack ?? error));
  return createRuntime({ tools: [refund], store, model, limits: { timeoutMs: leaseMs }, onError });
}
