import assert from 'node:assert/strict';
import type { SandboxOperation } from '@countersign/core';
import { refusal, same, type Cases } from './test-workspace.js';

const everyUseOf = (path: string): SandboxOperation[] => [
  { type: 'files.read', path },
  { type: 'files.write', path, data: 'x' },
  { type: 'files.list', path },
  { type: 'files.exists', path },
  { type: 'commands.run', command: 'true', cwd: path },
];

export const fileCases: Cases = {
  async 'writes a file, making its folders, and replaces it whole'({ write, read }) {
    same(await write('a/b/c.txt', 'héllo\n'), { bytes: 7 });
    assert.equal(await read('a/b/c.txt'), 'héllo\n');
    await write('a/b/c.txt', '');
    assert.equal(await read('./a/b/../b/c.txt'), '');
  },

  async 'keeps every byte in base64'({ send }) {
    const data = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte)).toString('base64');
    same(await send({ type: 'files.write', path: 'bytes', data, encoding: 'base64' }), { bytes: 256 });
    same(await send({ type: 'files.read', path: 'bytes', encoding: 'base64' }), { data });
  },

  async 'takes a name as text'({ write, read, send }) {
    const name = `-a 'b' "c" $(touch d); *..é`;
    await write(name, 'kept');
    assert.equal(await read(name), 'kept');
    same((await send({ type: 'files.list' })).entries, [{ name, type: 'file' }]);
  },

  async 'lists one folder by name, and tests for files'({ write, send, exists }) {
    for (const path of ['b.txt', 'a/inner.txt', '.hidden']) await write(path, 'x');
    same(await send({ type: 'files.list' }), {
      entries: [
        { name: '.hidden', type: 'file' },
        { name: 'a', type: 'directory' },
        { name: 'b.txt', type: 'file' },
      ],
      truncated: false,
    });
    same((await send({ type: 'files.list', path: 'a' })).entries, [{ name: 'inner.txt', type: 'file' }]);
    same(await Promise.all(['a', 'b.txt', 'c', 'c/d', 'b.txt/e'].map(exists)), [true, true, false, false, false]);
  },

  async 'names the path of a missing file or of the wrong kind of file'({ write, read, send }) {
    await write('folder/file', 'x');
    assert.match(await refusal(read('missing.txt')), /missing\.txt/);
    assert.match(await refusal(read('folder')), /folder/);
    await refusal(write('folder', 'x'));
    await refusal(write('folder/file/below', 'x'));
    await refusal(send({ type: 'files.list', path: 'folder/file' }));
    await refusal(send({ type: 'files.list', path: 'missing' }));
  },

  async 'refuses .. and absolute paths, and changes nothing'({ send }) {
    for (const path of ['..', '../out', 'new/../../out', '/tmp/countersign-conformance']) {
      for (const operation of everyUseOf(path)) assert.match(await refusal(send(operation)), /workspace/);
    }
    same((await send({ type: 'files.list' })).entries, []);
  },

  async 'refuses links that lead out, dangling or not'({ send, sh }) {
    const made = await sh(
      'ln -s .. up && ln -s ../nothing dangling && ln -s "$(dirname "$PWD")" absolute && ln -s up chain',
    );
    assert.equal(made.exitCode, 0);
    for (const path of ['up', 'up/new/file', 'dangling', 'absolute/file', 'chain/file']) {
      for (const operation of everyUseOf(path)) assert.match(await refusal(send(operation)), /workspace/);
    }
  },

  async 'follows links that stay inside, and refuses a loop'({ write, read, sh }) {
    await write('a/file', 'inside');
    await sh('ln -s a near; ln -s ../a/file a/back; ln -s "$PWD/a" absolute; ln -s loop loop');
    for (const path of ['near/file', 'a/back', 'absolute/file']) assert.equal(await read(path), 'inside');
    await refusal(read('loop'));
  },

  async 'takes .. after a link from where the link leads, as a shell does'({ write, read, send, sh, exists }) {
    for (const path of ['f', 'a/f', 'a/b/f']) await write(path, path);
    await sh('ln -s a/b link; ln -s .. a/top');
    for (const path of ['link/../f', 'link/../../f', 'link/./../b/f']) {
      assert.equal(await read(path), (await sh(`cat ${path}`)).stdout);
    }
    await write('link/../new', 'x');
    same(await Promise.all(['a/new', 'new', 'link/../new', 'link/../link'].map(exists)), [true, false, true, false]);
    same(await send({ type: 'files.list', path: 'link/..' }), await send({ type: 'files.list', path: 'a' }));
    assert.equal((await send({ type: 'commands.run', command: 'cat f', cwd: 'link/..' })).stdout, 'a/f');
    for (const operation of everyUseOf('a/top/../f')) assert.match(await refusal(send(operation)), /workspace/);
  },

  async 'finds nothing through a missing folder or a file, as a shell does'({ write, read, send, exists }) {
    await write('f', 'kept');
    for (const path of ['missing/../f', 'f/../f', 'f/', 'f/.', 'missing/../new', 'new/.']) {
      await refusal(read(path));
      await refusal(write(path, 'changed'));
      assert.equal(await exists(path), false);
    }
    same((await send({ type: 'files.list', path: './' })).entries, [{ name: 'f', type: 'file' }]);
    assert.equal(await read('f'), 'kept');
  },

  async 'refuses a FIFO without waiting for its other end'({ read, write, sh, send }) {
    await sh('mkfifo pipe');
    await refusal(read('pipe'));
    await refusal(write('pipe', 'x'));
    same((await send({ type: 'files.list' })).entries, [{ name: 'pipe', type: 'other' }]);
  },

  async 'refuses to read a huge file'({ read, sh }) {
    assert.equal((await sh('dd if=/dev/null of=huge bs=1048576 seek=8192')).exitCode, 0);
    await refusal(read('huge'));
  },

  async 'refuses a malformed operation'({ send }) {
    const malformed = [
      null,
      { type: 'files.remove', path: 'a' },
      { type: 'files.read' },
      { type: 'files.read', path: 'a\0b' },
      { type: 'files.write', path: 'a', data: 1 },
      { type: 'files.write', path: 'a', data: 'not base64!', encoding: 'base64' },
      { type: 'commands.run', command: 'touch a', timeoutMs: -1 },
      { type: 'commands.run', command: 'touch a', timeout: 5 },
      { type: 'code.run', language: 'cobol', code: '' },
    ];
    for (const operation of malformed) await refusal(send(operation as SandboxOperation));
    same((await send({ type: 'files.list' })).entries, []);
  },
};
