import { readdirSync } from 'node:fs';
import { describe, expect, it, jest } from '@jest/globals';
import { defineTool, ToolNameConflictError } from '@countersign/core';
import { createRuntime, memoryStore } from '@countersign/loop';
import { manualClock, scriptedModel } from '@countersign/loop/testing';
import { bubblewrapSandbox, localSandbox } from '@countersign/sandbox';
import { holds, through } from '../../loop/test/desk.js';
import { describeBubblewrap, scratch, tracked, until } from './backends.js';

jest.setTimeout(30_000);

const principal = { id: 'ada' };
const sandbox = 'local';
const calling = (name, input) => ({ toolCalls: [{ name, arguments: input }] });
const names = (specs) => specs.map(({ name }) => name);

/** A store that outlives each runtime that `deploy` starts. */
function site() {
  const store = memoryStore();
  const errors: unknown[] = [];
  const local = tracked(localSandbox());
  const deploy = (replies = [], options = {}) =>
    createRuntime({
      store: through(store),
      sandboxes: { local },
      model: scriptedModel(replies),
      onError: (error) => errors.push(error),
      ...options,
    });
  return { store, errors, local, deploy };
}

async function paused() {
  const { deploy, ...rest } = site();
  const runtime = deploy([
    calling('write_file', { path: 'note', content: 'kept' }),
    calling('run_command', { command: 'cat note; echo >> runs' }),
  ]);
  const { status, sessionId, approvals } = await runtime.run({ input: 'Go.', principal, sandbox });
  expect(status).toBe('waiting');
  await runtime.approvals.approve(approvals[0].id, { by: principal });
  await runtime.close();
  const resume = async (sandboxes) => (await deploy([{ text: 'Done.' }], { sandboxes }).resume(sessionId)).calls.at(-1);
  return { ...rest, resume };
}

describe('a bound session', () => {
  it('finds its workspace in another runtime after a pause', async () => {
    const { local, resume } = await paused();
    const ran = () => local.dispatch(local.made[0], { type: 'files.read', path: 'runs' });
    await expect(ran()).rejects.toThrow(/does not exist/);
    expect(await resume({ local: localSandbox() })).toMatchObject({ status: 'ok', value: { stdout: 'kept' } });
    expect(await ran()).toEqual({ data: '\n' });
  });

  it('tells the model when its workspace is gone', async () => {
    const { local, resume, errors } = await paused();
    await local.destroy(local.made[0]);
    expect(await resume({ local })).toMatchObject({ status: 'error', content: expect.stringContaining('is gone') });
    expect([local.made.length, errors]).toEqual([1, []]);
  });

  it.each([
    ['another root', () => ({ root: scratch() })],
    ['a temporary folder', () => ({})],
  ])('does not run its first command, approved for %s, in the root that the app has now', async (_, before) => {
    const { deploy } = site();
    const first = deploy([], { sandboxes: { local: localSandbox(before()) } });
    const call = await first.call({ name: 'run_command', arguments: { command: 'touch ran' }, principal, sandbox });
    await first.approvals.approve(call.approvalId, { by: principal });
    const root = scratch();
    const { calls } = await deploy([], { sandboxes: { local: localSandbox({ root }) } }).resume(call.sessionId);
    expect([calls[0].content, readdirSync(root)]).toEqual([expect.stringContaining('is gone'), []]);
  });

  it('does not run an approved command once its backend has been removed', async () => {
    const { local, resume } = await paused();
    expect(await resume({})).toMatchObject({ status: 'denied', reason: 'changed' });
    expect(await local.dispatch(local.made[0], { type: 'files.exists', path: 'runs' })).toEqual({ exists: false });
  });

  it('keeps one workspace over its runs, and cannot move to another backend', async () => {
    const { local, deploy } = site();
    const other = tracked(localSandbox());
    const read = [calling('read_file', { path: 'a' }), { text: 'Read.' }];
    const write = [calling('write_file', { path: 'a', content: 'one' }), { text: 'Written.' }];
    const runtime = deploy([...write, ...read, ...read], { sandboxes: { local, other } });
    const { sessionId } = await runtime.run({ input: 'Write.', sandbox });
    for (const more of [{}, { sandbox }]) {
      expect((await runtime.run({ input: 'Read.', sessionId, ...more })).calls[0].value).toBe('one');
    }
    await expect(runtime.run({ input: 'Move.', sessionId, sandbox: 'other' })).rejects.toThrow(/cannot move/);
    expect([local.made.length, other.made.length]).toEqual([1, 0]);
  });

  it('makes no workspace for a call that is refused or waits, or a run that uses none', async () => {
    const { local, deploy } = site();
    const refusing = deploy([], { authorize: () => false });
    const results = [
      await refusing.call({ name: 'list_files', arguments: {}, sandbox }),
      await deploy().call({ name: 'read_file', arguments: {}, sandbox }),
      await deploy().call({ name: 'run_command', arguments: { command: 'true' }, sandbox }),
      await deploy([{ text: 'Hello.' }]).run({ input: 'Hello.', sandbox }),
    ];
    expect([results.map(({ status }) => status), local.made]).toEqual([['denied', 'error', 'waiting', 'done'], []]);
  });

  it('keeps one of the workspaces that two first uses make at once', async () => {
    const { local, deploy } = site();
    const { session } = await deploy([{ text: 'Hello.' }]).run({ input: 'Hello.', sandbox });
    const write = (path) => session.requireSandbox().dispatch({ type: 'files.write', path, data: '' });
    await Promise.all([write('a'), write('b')]);
    const listings = await Promise.allSettled(local.made.map((made) => local.dispatch(made, { type: 'files.list' })));
    expect(listings.flatMap(({ value }) => (value ? [value.entries.length] : []))).toEqual([2]);
  });

  it('loses its workspace when it is pruned, and not while a call waits', async () => {
    const { local, deploy, errors } = site();
    const clock = manualClock();
    const write = calling('write_file', { path: 'a', content: 'one' });
    const runtime = deploy([write, { text: 'Done.' }, write, calling('run_command', { command: 'true' })], { clock });
    for (const input of ['Finish.', 'Wait.']) await runtime.run({ input, sandbox });
    await clock.advance('2d');
    expect([await runtime.audit.prune({ olderThan: '1d' }), errors]).toEqual([1, []]);
    const [finished, waiting] = local.made.map((made) => () => local.dispatch(made, { type: 'files.read', path: 'a' }));
    await expect(finished()).rejects.toThrow(/gone/);
    expect(await waiting()).toEqual({ data: 'one' });
  });

  it("keeps a workspace that the log took, though the store's answer was lost", async () => {
    const { store, local, deploy } = site();
    const append = async (...args) => {
      const isTaken = await store.append(...args);
      if (holds(args[2], 'sandbox.bound')) throw new Error('Connection lost.');
      return isTaken;
    };
    const list = calling('list_files', {});
    const runtime = deploy([list, { text: 'Done.' }], { store: through(store, { append }) });
    const { calls } = await runtime.run({ input: 'Go.', sandbox });
    expect([calls[0].value, local.made.length]).toMatchObject([{ entries: [] }, 1]);
  });

  it('releases a workspace that the log did not take', async () => {
    const { store, local, deploy } = site();
    const append = (...args) =>
      holds(args[2], 'sandbox.bound') ? Promise.reject(new Error('No room.')) : store.append(...args);
    const runtime = deploy([], { store: through(store, { append }) });
    expect((await runtime.call({ name: 'list_files', arguments: {}, sandbox })).status).toBe('error');
    await expect(local.dispatch(local.made[0], { type: 'files.list' })).rejects.toThrow(/gone/);
  });
});

describe('the workspace tools', () => {
  it('are offered only to a bound session, and to an agent only by name', async () => {
    const runtime = site().deploy([], { agents: { reader: { tools: ['read_file'] } } });
    expect(await runtime.tools()).toEqual([]);
    expect(names(await runtime.tools({ sandbox })).sort()).toEqual([
      'list_files',
      'read_file',
      'run_code',
      'run_command',
      'write_file',
    ]);
    expect(names(await runtime.tools({ sandbox, agent: 'reader' }))).toEqual(['read_file']);
    expect((await runtime.call({ name: 'list_files', arguments: {} })).error.code).toBe('unknown_tool');
  });

  it("conflict with an app's tool of the same name", () => {
    const mine = defineTool({ name: 'read_file', inputSchema: {}, handler: () => '' });
    expect(() => site().deploy([], { tools: [mine] })).toThrow(ToolNameConflictError);
  });

  it('wait for approval to run anything locally, unless the app says otherwise', async () => {
    const statuses = async (options) => {
      const runtime = createRuntime({ sandboxes: { local: tracked(localSandbox(options)) } });
      const calls = [
        { name: 'run_command', arguments: { command: 'true' } },
        { name: 'run_code', arguments: { language: 'shell', code: 'true' } },
      ];
      return Promise.all(calls.map(async (call) => (await runtime.call({ ...call, sandbox })).status));
    };
    expect(await statuses({})).toEqual(['waiting', 'waiting']);
    expect(await statuses({ approval: 'never' })).toEqual(['ok', 'ok']);
    expect(await statuses({ approval: ({ command }) => command !== 'true' })).toEqual(['ok', 'waiting']);
  });

  it("give a result for an endless command, whatever the runtime's own deadline", async () => {
    const local = tracked(localSandbox({ approval: 'never' }));
    const runtime = createRuntime({ sandboxes: { local }, limits: { timeoutMs: 50 } });
    const run = (timeoutMs) =>
      runtime.call({ name: 'run_command', arguments: { command: 'sleep 60', timeoutMs }, sandbox });
    expect(await run(200)).toMatchObject({ status: 'ok', value: { timedOut: true, exitCode: null } });
    expect((await run(3_600_000)).error.code).toBe('invalid_arguments');
  });

  it('end a command when its call is cancelled', async () => {
    const backend = tracked(localSandbox({ approval: 'never' }));
    const ended: unknown[] = [];
    const dispatch = (...args) =>
      backend.dispatch(...args).catch((error) => (ended.push(error), Promise.reject(error)));
    const controller = new AbortController();
    const call = createRuntime({ sandboxes: { local: { ...backend, dispatch } }, onError() {} }).call({
      name: 'run_command',
      arguments: { command: 'touch ready; sleep 60' },
      sandbox,
      signal: controller.signal,
    });
    await until(() => backend.made.length);
    await until(async () => (await backend.dispatch(backend.made[0], { type: 'files.exists', path: 'ready' })).exists);
    controller.abort('stop');
    await call;
    await until(() => ended.length);
    expect(ended).toEqual(['stop']);
  });

  it('read a long file in pages that join up', async () => {
    const runtime = createRuntime({ sandboxes: { local: tracked(localSandbox({ root: scratch() })) } });
    const call = async (name, input) => (await runtime.call({ name, arguments: input, sandbox })).content;
    const content = `a${'😀'.repeat(30_000)}`;
    await call('write_file', { path: 'long', content });
    const [first, note] = (await call('read_file', { path: 'long' })).split('\n');
    const offset = Number(/offset (\d+)/.exec(note)[1]);
    expect(first + (await call('read_file', { path: 'long', offset }))).toBe(content);
  });
});

describe('without a backend', () => {
  it('says how to bind one', async () => {
    const { deploy, errors } = site();
    const tool = defineTool({ name: 'needs', inputSchema: {}, handler: (_, ctx) => ctx.session.requireSandbox() });
    expect((await deploy([], { tools: [tool] }).call({ name: 'needs', arguments: {} })).status).toBe('error');
    expect(errors).toMatchObject([{ code: 'no_sandbox', message: expect.stringContaining("sandbox: 'local'") }]);
  });

  it('names those there are', async () => {
    await expect(site().deploy().run({ input: 'Go.', sandbox: 'locl' })).rejects.toThrow(/those there are: local/);
  });
});

describeBubblewrap('bubblewrapSandbox', () => {
  it('runs code without approval', async () => {
    const runtime = createRuntime({ sandboxes: { jail: tracked(bubblewrapSandbox()) } });
    const input = { language: 'python', code: 'print(6 * 7)' };
    expect((await runtime.call({ name: 'run_code', arguments: input, sandbox: 'jail' })).value.stdout).toBe('42\n');
  });
});
