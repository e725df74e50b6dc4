import { existsSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { ToolError, UnknownOutcomeError, type SandboxOperation } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { openSandbox, type OpenSandboxOptions } from '@countersign/sandbox';
import { sandboxConformance } from '@countersign/sandbox/testing';
import { startStandIn, type StandIn } from './open-sandbox-stand-in.js';

process.env.OPENSANDBOX_DISABLE_METRICS = '1';

const API_KEY = 'stand-in-key';
const { COUNTERSIGN_TEST_OPENSANDBOX_URL: realUrl, COUNTERSIGN_TEST_OPENSANDBOX_IMAGE: realImage } = process.env;

let server: StandIn;
beforeAll(async () => void (server = await startStandIn(API_KEY)));
afterAll(() => server.close());

const backendWith = (options: Partial<OpenSandboxOptions> = {}) =>
  openSandbox({ url: server.url, apiKey: API_KEY, image: 'node:22', ...options });

describe('conformance on the stand-in', () => {
  for (const { name, run } of sandboxConformance(() => backendWith())) it(name, run, 60_000);
});

(realUrl ? describe : describe.skip)('conformance on the server at COUNTERSIGN_TEST_OPENSANDBOX_URL', () => {
  const create = () =>
    openSandbox({ url: realUrl!, image: realImage ?? 'node:22', useServerProxy: true, lifetimeSeconds: 600 });
  for (const { name, run } of sandboxConformance(create)) it(name, run, 300_000);
});

describe('openSandbox', () => {
  const opened: (() => Promise<void>)[] = [];
  afterEach(async () => void (await Promise.all(opened.splice(0).map((destroy) => destroy()))));

  async function open(options?: Partial<OpenSandboxOptions>) {
    const workspace = (await backendWith(options).create()) as { sandboxId: string; home: string };
    opened.push(() => backendWith().destroy(workspace));
    const dispatch = (operation: SandboxOperation, signal?: AbortSignal) =>
      backendWith().dispatch(workspace, operation, signal);
    const run = (command: string) => dispatch({ type: 'commands.run', command });
    return { workspace, box: server.boxes.get(workspace.sandboxId)!, dispatch, run };
  }

  it('keeps the key out of the logged workspace', async () => {
    expect(JSON.stringify((await open()).workspace)).not.toContain(API_KEY);
  });

  it('asks for no network and a bounded life unless told otherwise', async () => {
    expect((await open()).box.request).toMatchObject({
      timeout: 86_400,
      networkPolicy: { defaultAction: 'deny', egress: [] },
    });
    expect((await open({ network: ['example.test'] })).box.request).toMatchObject({
      networkPolicy: { defaultAction: 'deny', egress: [{ action: 'allow', target: 'example.test' }] },
    });
    expect((await open({ network: 'server-default' })).box.request).not.toHaveProperty('networkPolicy');
  });

  it.each<[Partial<OpenSandboxOptions>, boolean]>([
    [{}, false],
    [{ network: [] }, false],
    [{ approval: 'never' }, true],
    [{ network: ['example.test'] }, false],
    [{ network: 'server-default' }, false],
  ])('with %j, runs a command unasked: %s', async (options, runs) => {
    const runtime = createRuntime({ tools: [], sandboxes: { remote: backendWith(options) } });
    const earlier = new Set(server.boxes.values());
    const { status } = await runtime.call({
      name: 'run_command',
      arguments: { command: 'touch ran' },
      sandbox: 'remote',
    });
    const ran = [...server.boxes.values()].filter(
      (box) => !earlier.has(box) && existsSync(`${box.folder}/${readdirSync(box.folder)[0]}/workspace/ran`),
    );
    expect([status, ran.length]).toEqual(runs ? ['ok', 1] : ['waiting', 0]);
  });

  it("destroys without an error a sandbox that is being removed, or another backend's workspace", async () => {
    const { box, workspace } = await open();
    box.state = 'Stopping';
    for (const logged of [workspace, { id: 'local', folder: '/' }, null]) {
      await expect(backendWith().destroy(logged)).resolves.toBeUndefined();
    }
    await expect(backendWith({ apiKey: 'mistyped' }).destroy(workspace)).rejects.toThrow(/could not remove/);
  });

  it('says that a sandbox that ended is gone, and resumes a paused one', async () => {
    const { box, run } = await open();
    box.state = 'Paused';
    expect(await run('echo awake')).toMatchObject({ stdout: 'awake\n' });
    box.state = 'Terminated';
    await expect(run('true')).rejects.toThrow(ToolError);
    await expect(run('true')).rejects.toThrow(/gone/);
  });

  it('does not take a refused key for a lost workspace', async () => {
    const { workspace } = await open();
    const listing = backendWith({ apiKey: 'mistyped' }).dispatch(workspace, { type: 'files.list' });
    await expect(listing).rejects.toThrow(/could not find the sandbox \(Invalid API key\)/);
  });

  it('removes the sandbox when no workspace can be made in it', async () => {
    const before = server.boxes.size;
    await expect(open({ env: { PATH: '/nonexistent' } })).rejects.toThrow(/GNU coreutils/);
    expect(server.boxes.size).toBe(before);
  });

  it('keeps file names as text', async () => {
    const { dispatch } = await open();
    const names = ['$(touch made)', '-n', "it's; `touch made`", 'line\nend\n'];
    for (const path of names) await dispatch({ type: 'files.write', path, data: path });
    for (const path of names) expect(await dispatch({ type: 'files.read', path })).toEqual({ data: path });
    expect(await dispatch({ type: 'files.list' })).toMatchObject({ entries: names.map((name) => ({ name })) });
  });

  it('gives exact output and exit codes, and leaves no files of its own', async () => {
    const { run, workspace } = await open();
    expect(await run(`printf 'a\\n\\n b\\r\\nc'; exit 137`)).toMatchObject({
      stdout: 'a\n\n b\r\nc',
      exitCode: 137,
      timedOut: false,
    });
    expect(readdirSync(workspace.home)).toEqual(['workspace']);
  });

  it('applies its limits, and cuts no character in two', async () => {
    const { workspace } = await open();
    const send = (operation: SandboxOperation) =>
      backendWith({ maxOutputBytes: 3, maxFileBytes: 3 }).dispatch(workspace, operation);
    const command = `printf éé | tee long; printf '\\377' > binary`;
    expect(await send({ type: 'commands.run', command })).toMatchObject({ stdout: 'é', truncated: true });
    await expect(send({ type: 'files.read', path: 'long' })).rejects.toThrow(/too large/);
    await expect(send({ type: 'files.write', path: 'new', data: 'four' })).rejects.toThrow(/too large/);
    await expect(send({ type: 'files.read', path: 'binary' })).rejects.toThrow(/not UTF-8/);
  });

  it('keeps the mode of a file that it overwrites', async () => {
    const { run, dispatch } = await open();
    await run('touch go.sh && chmod 755 go.sh');
    await dispatch({ type: 'files.write', path: 'go.sh', data: 'echo went' });
    expect(await run('./go.sh')).toMatchObject({ stdout: 'went\n' });
  });

  it('ends a command whose connection breaks, and says that its outcome is unknown', async () => {
    const { run, box, workspace } = await open();
    const outcome = run('touch started; sleep 600').catch((error: unknown) => error);
    while (!existsSync(`${workspace.home}/workspace/started`)) await sleep(10);
    for (const response of box.running.values()) response.destroy();
    expect(await outcome).toBeInstanceOf(UnknownOutcomeError);
    while (box.running.size > 0) await sleep(10);
    expect(readdirSync(workspace.home)).toEqual(['workspace']);
  });

  it.each([
    { url: undefined },
    { url: 'no-scheme' },
    { image: '' },
    { lifetimeSeconds: 1 },
    { network: 'all' },
    { aproval: 'always' },
  ])('refuses the option %p', (options) => {
    expect(() => backendWith(options as never)).toThrow(
      new RegExp(`^openSandbox: (there is no option ")?${Object.keys(options)[0]}`),
    );
  });
});
