import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, jest } from '@jest/globals';
import { ToolError } from '@countersign/core';
import { bubblewrapSandbox, localSandbox } from '@countersign/sandbox';
import { describeBubblewrap, open, scratch, until } from './backends.js';

jest.setTimeout(30_000);

it('runs nothing where bubblewrap is missing or cannot isolate', async () => {
  const root = scratch();
  const { workspace } = await open(localSandbox({ root }));
  const broken = join(scratch(), 'bwrap');
  writeFileSync(broken, '#!/bin/sh\necho "bwrap: no user namespaces" >&2; exit 1', { mode: 0o755 });
  for (const executable of [`${broken}-missing`, broken]) {
    const backend = bubblewrapSandbox({ root, executable });
    const error = { code: 'invalid_setup', message: expect.stringContaining('apt-get install bubblewrap') };
    await expect(backend.create()).rejects.toMatchObject(error);
    await expect(backend.dispatch(workspace, { type: 'commands.run', command: 'touch a' })).rejects.toMatchObject(
      error,
    );
  }
  expect(readdirSync(root)).toEqual([]);
});

describeBubblewrap('bubblewrapSandbox', () => {
  it("sees none of the host's files but those it is given, and cannot change those", async () => {
    const [hidden, shown] = [scratch(), scratch()];
    for (const folder of [hidden, shown]) writeFileSync(join(folder, 'file'), 'host');
    const { sh } = await open(bubblewrapSandbox({ readOnlyPaths: [shown] }));
    expect((await sh(`cat ${hidden}/file ${shown}/file`)).stdout).toBe('host');
    expect((await sh(`test -e '${process.cwd()}/package.json'`)).exitCode).toBe(1);
    await sh(`echo changed > ${hidden}/file; echo changed > ${shown}/file`);
    for (const folder of [hidden, shown]) expect(readFileSync(join(folder, 'file'), 'utf8')).toBe('host');
  });

  it('has only the workspace writable, and no capabilities', async () => {
    const { sh } = await open(bubblewrapSandbox());
    const writable = await sh('for d in / /* /usr/* /dev/shm; do [ -d $d -a -w $d ] && echo $d; done');
    expect(writable.stdout).toBe('/workspace\n');
    expect((await sh('grep CapEff /proc/self/status')).stdout).toMatch(/^CapEff:\s+0+\n$/);
  });

  it('cannot reach a loopback server that a local command reaches', async () => {
    let connections = 0;
    const server = createServer((socket) => (connections++, socket.end())).listen(0, '127.0.0.1');
    await once(server, 'listening');
    try {
      const code = `require('node:net').connect(${(server.address() as AddressInfo).port}, '127.0.0.1').resume()`;
      const connect = async (backend) => (await open(backend)).send({ type: 'code.run', language: 'javascript', code });
      expect([(await connect(localSandbox())).exitCode, connections]).toEqual([0, 1]);
      expect((await connect(bubblewrapSandbox())).stderr).toContain('ECONNREFUSED');
      expect(connections).toBe(1);
    } finally {
      server.close();
    }
  });

  it('ends a child that has left the process group', async () => {
    const { sh, read } = await open(bubblewrapSandbox());
    await sh(`setsid sh -c 'for i in $(seq 400); do echo >> beats; sleep 0.05; done' >/dev/null 2>&1 &
      until [ -s beats ]; do sleep 0.05; done`);
    const before = await read('beats');
    await sleep(300);
    expect(await read('beats')).toBe(before);
  });

  it('stays inside while a command swaps a folder and a file for links', async () => {
    const [root, outside] = [scratch(), scratch()];
    writeFileSync(join(outside, 'file'), 'outside');
    const { send, read, write } = await open(bubblewrapSandbox({ root }));
    const code = `
import os
os.mkdir('d.real'); open('d.real/file', 'w'); open('f.real', 'w')
os.symlink('${outside}', 'd.link'); os.symlink('${outside}/file', 'f.link')
import ctypes
exchange = lambda a, b: ctypes.CDLL(None).renameat2(-100, a, -100, b, 2)
open('ready', 'w')
while not os.path.exists('stop'):
    assert exchange(b'd.real', b'd.link') == 0 and exchange(b'f.real', b'f.link') == 0`;
    const swapping = send({ type: 'code.run', language: 'python', code });
    await Promise.race([swapping, until(() => !existsSync(root) || existsSync(join(root, 'ready')))]);
    const seen = new Set<unknown>();
    const refused = (error: unknown) => (error instanceof ToolError ? 'refused' : error);
    for (let round = 0; round < 200; round++) {
      for (const path of ['d.real/file', 'f.real']) {
        seen.add(await write(path, '').then(() => 'written', refused));
        seen.add(await read(path).catch(refused));
      }
    }
    await write('stop', '');
    expect(await swapping).toMatchObject({ exitCode: 0, stderr: '' });
    expect([...seen].sort()).toEqual(['', 'refused', 'written']);
    expect(readFileSync(join(outside, 'file'), 'utf8')).toBe('outside');
  });
});
