import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Principal } from '@countersign/core';
import type { RunResult, Store, ToolRuntime } from '@countersign/loop';
import { sqliteStore } from '@countersign/store';
import { createAnalyst } from './analyst.js';
import { print, printEvent, printRun } from './print.js';
import { createShop } from './shop.js';
import { REQUEST, standInAnalyst, standInBookkeeper } from './stand-in-models.js';

const DEFAULT_FOLDER = fileURLToPath(new URL('../../.data', import.meta.url));
const requester: Principal = { id: 'sam' };
const controller: Principal = { id: 'kim', roles: ['controller'] };

async function act(runtime: ToolRuntime, store: Store, decision?: 'approve' | 'reject'): Promise<RunResult> {
  const [request] = (await runtime.approvals.list({ for: controller, status: 'pending' })).items;
  if (request && decision) await runtime.approvals[decision](request.id, { by: controller });
  // The request is the child's. Resuming the child carries its parent on too.
  if (request) return runtime.resume(request.sessionId);

  const [interrupted] = await store.listDue(Number.MAX_SAFE_INTEGER, 1);
  if (interrupted !== undefined) return runtime.resume(interrupted);
  if (decision) throw new Error(`There is nothing to ${decision}. Start with no argument first.`);
  print('user', REQUEST);
  return runtime.run({ input: REQUEST, agent: 'analyst', principal: requester });
}

async function main([decision, ...rest]: string[]): Promise<void> {
  if (rest.length > 0 || (decision !== undefined && decision !== 'approve' && decision !== 'reject')) {
    throw new Error('Start with no argument, with "approve" or with "reject".');
  }
  print('using', 'Stand-in models that follow a script. The tools, the database and the approval are real.');
  const folder = process.env.COUNTERSIGN_DATA || DEFAULT_FOLDER;
  const shop = join(folder, 'shop.db');
  mkdirSync(folder, { recursive: true });
  createShop(shop);

  // Another file than the shop's, so that the model's SQL cannot reach the log of its own approvals.
  const store = sqliteStore(join(folder, 'sessions.db'));
  const models = { analyst: standInAnalyst, bookkeeper: standInBookkeeper };
  const runtime = createAnalyst({ shop, store, onEvent: printEvent, ...models });
  try {
    printRun(await act(runtime, store, decision));
  } finally {
    await runtime.close();
  }
}

try {
  await main(process.argv.slice(2));
} catch (error) {
  print('error', error instanceof Error ? error.message : String(error));
  process.exitCode = 1;
}
