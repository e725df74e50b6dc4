import { CountersignError } from '@countersign/core';
import { sessionIdOf } from '../log/ids.js';
import type { CallPosition } from '../ports/store.js';
import { ownEntry } from '../setup/bind-tool.js';
import type { Needs } from '../setup/services.js';

export type PruneServices = Needs<'options' | 'store' | 'journals' | 'report'>;

interface Workspace {
  readonly sessionId: string;
  readonly destroy: () => Promise<void>;
}

const CALLS_PER_READ = 500;

/** Removes the finished sessions last appended to before the given time, and then their workspaces. */
export async function prune(services: PruneServices, before: number): Promise<number> {
  const { store, report } = services;
  const workspaces = await findWorkspaces(services, before);
  const count = await store.prune(before);
  for (const { sessionId, destroy } of workspaces) {
    // The store has the last word on what was removed: a session may have been written to since it was read.
    const isRemoved = (await store.read(sessionId, 0)).length === 0;
    if (isRemoved) await destroy().catch((error: unknown) => report(error, { sessionId }));
  }
  return count;
}

/** A store does not say which sessions it removes, so those that may be are found through their calls. */
async function findWorkspaces(services: PruneServices, before: number): Promise<Workspace[]> {
  const {
    options: { sandboxes = {} },
    store,
    journals,
    report,
  } = services;
  if (Object.keys(sandboxes).length === 0) return [];
  const sessionIds = new Set<string>();
  let page: readonly CallPosition[] = [];
  do {
    const after = page.at(-1);
    page = await store.listCalls({ to: before, order: 'oldest', limit: CALLS_PER_READ, ...(after && { after }) });
    for (const { callId } of page) sessionIds.add(sessionIdOf(callId));
  } while (page.length === CALLS_PER_READ);

  const workspaces: Workspace[] = [];
  for (const sessionId of sessionIds) {
    const journal = await journals.find(sessionId).catch((error: unknown) => {
      // A session of a later format must not keep the others from being pruned.
      if (!(error instanceof CountersignError)) throw error;
      return void report(error, { sessionId });
    });
    const { parent, sandbox: { name = '', workspace } = {} } = journal?.state ?? {};
    const backend = ownEntry(sandboxes, name);
    if (backend && workspace !== undefined && !parent)
      workspaces.push({ sessionId, destroy: async () => backend.destroy(workspace) });
  }
  return workspaces;
}
