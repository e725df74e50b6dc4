import { describe, expect, it } from '@jest/globals';
import { memoryStore, type Store } from '@countersign/loop';
import { postgresStore, sqliteStore } from '@countersign/store';
import { storeConformance } from '@countersign/store/testing';
import { through } from '../../loop/test/desk.js';
import { describePostgres } from './support/postgres.js';
import { newSchema, temporaryFiles, temporaryPostgres } from './support/stores.js';

function conforms(open: () => Store): void {
  for (const { name, run } of storeConformance(open)) it(name, run);
}

describe('memoryStore', () => conforms(() => memoryStore()));

describe('sqliteStore', () => {
  const newFile = temporaryFiles();
  conforms(() => sqliteStore(newFile()));
});

describePostgres('postgresStore', () => {
  const server = temporaryPostgres();
  conforms(() => postgresStore(server().url, { schema: newSchema() }));
});

const FLAWS: [flaw: string, caughtBy: string, breakIt: (store: Store) => Partial<Store>][] = [
  [
    'checks the version and writes in two steps',
    'racing appends',
    (store) => {
      let writes: Promise<unknown> = Promise.resolve();
      return {
        async append(id, expected, events, index) {
          if ((await store.read(id, 0)).length !== expected) return false;
          await (writes = writes.then(async () => store.append(id, (await store.read(id, 0)).length, events, index)));
          return true;
        },
      };
    },
  ],
  [
    'drops NUL characters',
    'returns events unchanged',
    (store) => ({
      read: async (id, after) => JSON.parse(JSON.stringify(await store.read(id, after)).replace(/(?<!\\)\\u0000/g, '')),
    }),
  ],
  [
    'sends a tenant as UTF-8',
    'filters exactly',
    (store) => ({
      listCalls: (query) => store.listCalls({ ...query, tenant: query.tenant && Buffer.from(query.tenant).toString() }),
    }),
  ],
  [
    'ignores audiences',
    'applies each filter',
    (store) => ({ listCalls: (query) => store.listCalls({ ...query, audiences: undefined }) }),
  ],
  [
    'pages by time alone',
    'pages in both directions',
    (store) => ({
      listCalls: (query) => store.listCalls({ ...query, after: query.after && { ...query.after, callId: '~' } }),
    }),
  ],
  [
    'prunes unfinished sessions',
    'prunes only',
    (store) => ({
      append: (id, version, events, index) => store.append(id, version, events, { ...index, finished: true }),
    }),
  ],
];

describe('the conformance suite', () => {
  it.each(FLAWS)('fails a store that %s', async (_flaw, caughtBy, breakIt) => {
    const store = memoryStore();
    const { run } = storeConformance(() => through(store, breakIt(store))).find(({ name }) => name.includes(caughtBy))!;
    await expect(run()).rejects.toMatchObject({ code: 'ERR_ASSERTION' });
  });
});
