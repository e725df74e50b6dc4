import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it, jest } from '@jest/globals';
import { memoryStore } from '@countersign/loop';
import { sqliteStore } from '@countersign/store';
import { QUIET_EXIT, runAndClose } from './worker/exits.js';
import { keepsItsPromises } from './worker/promises.js';
import { requestAndApprove, Site, until } from './worker/site.js';

jest.setTimeout(60_000);

describe('a worker in memory', () => {
  keepsItsPromises(async () => {
    const store = memoryStore();
    return () => store;
  });

  it('reports an outage once, and goes on after it', async () => {
    const store = memoryStore();
    const site = new Site(() => store);
    await site.work({}, { pollIntervalMs: 5 });
    const listDue = jest.spyOn(store, 'listDue').mockRejectedValue(new Error('Down.'));
    await requestAndApprove(site.deploy());
    await until(() => listDue.mock.calls.length > 3);
    listDue.mockRestore();
    await until(() => site.ledger.length > 0);
    await site.close();
    expect([site.ledger, site.errors.length]).toEqual([[250], 1]);
  });
});

describe('a worker on SQLite', () => {
  const folder = mkdtempSync(join(tmpdir(), 'countersign-worker-'));
  afterAll(() => rmSync(folder, { recursive: true }));

  keepsItsPromises(async () => {
    const path = join(folder, `${randomUUID()}.db`);
    return () => sqliteStore(path);
  });

  it('prints nothing, takes no signal, and lets the process end when the runtime closes', async () => {
    expect(await runAndClose('sqliteStore', join(folder, 'exit.db'))).toEqual(QUIET_EXIT);
  });
});
