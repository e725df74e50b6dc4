import assert from 'node:assert/strict';
import { call, event, index, listed, same, type Cases } from './samples.js';

export const upkeepCases: Cases = {
  async 'lists due sessions, earliest first, up to the limit'(store) {
    for (const [id, dueAt] of Object.entries({ a: 30, b: 0, c: 20, d: null, e: 1_800_000_000_000 })) {
      await store.append(id, 0, [event('a')], index({ dueAt }));
    }
    same(await store.listDue(30, 10), ['b', 'c', 'a']);
    same(await store.listDue(29, 10), ['b', 'c']);
    same(await store.listDue(30, 1), ['b']);
    same(await store.listDue(1_800_000_000_000, 10), ['b', 'c', 'a', 'e']);
  },

  async 'replaces the due time with each append'(store) {
    for (const [version, dueAt] of [10, 50, 5, null].entries()) {
      await store.append('s', version, [event('a')], index({ dueAt }));
      same(await store.listDue(20, 10), dueAt !== null && dueAt <= 20 ? ['s'] : []);
    }
    same(await store.listDue(99, 10), []);
  },

  async 'prunes only sessions that finished before the given time'(store) {
    const sessions = {
      old: { at: 9, finished: true },
      keyed: { at: 9, finished: true, keyed: true },
      recent: { at: 10, finished: true },
      open: { at: 1 },
      continued: { at: 1, finished: true },
      finishedAgain: { at: 1, finished: true },
    };
    for (const [id, fields] of Object.entries(sessions)) await store.append(id, 0, [event('a')], index(fields));
    await store.append('continued', 1, [event('b')], index({ at: 2 }));
    await store.append('finishedAgain', 1, [event('b')], index({ at: 11, finished: true }));
    assert.equal(await store.prune(10), 2);
    const lengths = await Promise.all(Object.keys(sessions).map(async (id) => (await store.read(id, 0)).length));
    same(lengths, [0, 0, 1, 1, 2, 2]);
  },

  async 'leaves nothing of a pruned session'(store) {
    const calls = [call('s.1', { audiences: ['x'] })];
    await store.append('s', 0, [event('a'), event('b')], index({ finished: true, calls }));
    await store.prune(2);
    same([await listed(store), await listed(store, { audiences: ['x'] })], [[], []]);
    assert.equal(await store.append('s', 2, [event('late')], index()), false);
    assert.equal(await store.append('s', 0, [event('new')], index()), true);
    same(await store.read('s', 0), [event('new')]);
  },

  async 'prunes hundreds of sessions, and counts each once when two prune at once'(store) {
    const ids = Array.from({ length: 450 }, (_, at) => `s${at}`);
    for (const id of ids) await store.append(id, 0, [event('a')], index({ finished: true, calls: [call(`${id}.1`)] }));
    const [first, second] = await Promise.all([store.prune(2), store.prune(2)]);
    same([first + second, await listed(store)], [ids.length, []]);
  },

  async 'keeps whole, or removes whole, a session that is continued during a prune'(store) {
    const ids = Array.from({ length: 30 }, (_, at) => `s${at}`);
    for (const id of ids) await store.append(id, 0, [event('a')], index({ finished: true }));
    const goOn = (id: string): Promise<boolean> => store.append(id, 1, [event('b')], index({ at: 5 }));
    const [early, removed, late] = await Promise.all([
      Promise.all(ids.slice(0, 5).map(goOn)),
      store.prune(2),
      Promise.all(ids.slice(5).map(goOn)),
    ]);
    const continued = [...early, ...late];
    assert.equal(removed, continued.filter((won) => !won).length);
    for (const [at, id] of ids.entries()) same(await store.read(id, 0), continued[at] ? [event('a'), event('b')] : []);
  },
};
