import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, jest } from '@jest/globals';
import { refusal } from '../src/conformance/test-workspace.js';
import { describeBoth, open, scratch, until } from './backends.js';

jest.setTimeout(30_000);

describeBoth((sandbox) => {
  it('works in a given folder, and leaves its files when a session is released', async () => {
    const root = scratch();
    writeFileSync(join(root, 'given'), 'words');
    const [first, second] = [await open(sandbox({ root })), await open(sandbox({ root }))];
    await first.sh('cp given copy');
    await first.backend.destroy(first.workspace);
    expect(await refusal(first.read('copy'))).toMatch(/gone/);
    expect(await second.read('copy')).toBe('words');
    expect(readdirSync(root)).toEqual(['copy', 'given']);
  });

  it('says gone when the given folder was removed, or the app now names another', async () => {
    const root = join(scratch(), 'made');
    const { workspace, write } = await open(sandbox({ root }));
    expect(await refusal(sandbox({ root: scratch() }).dispatch(workspace, { type: 'files.list' }))).toMatch(/gone/);
    rmSync(root, { recursive: true });
    expect(await refusal(write('a/b', 'x'))).toMatch(/gone/);
    expect(existsSync(root)).toBe(false);
  });

  it('neither opens nor removes a folder that it did not make', async () => {
    const folder = scratch();
    writeFileSync(join(folder, 'kept'), '');
    for (const workspace of [null, folder, { folder, id: '/..' }, { folder }]) {
      expect(await refusal(sandbox().dispatch(workspace, { type: 'files.list' }))).toMatch(/gone/);
      await sandbox().destroy(workspace);
    }
    expect(readdirSync(folder)).toEqual(['kept']);
  });

  it('ends commands and removes a temporary workspace, but nothing that it links to', async () => {
    const outside = scratch();
    writeFileSync(join(outside, 'kept'), '');
    const { backend, workspace, sh, exists } = await open(sandbox());
    const running = refusal(sh(`ln -s ${outside} out; mkdir -p a/b; chmod 0 a/b a; touch ready; sleep 20`));
    await until(() => exists('ready'));
    await Promise.all([backend.destroy(workspace), backend.destroy(workspace)]);
    expect(await running).toMatch(/gone/);
    const { folder, id } = workspace as Record<string, string>;
    expect(existsSync(join(folder, `countersign-${id}`))).toBe(false);
    expect(readdirSync(outside)).toEqual(['kept']);
  });

  it('removes a temporary workspace from before the app named a folder, and leaves that folder', async () => {
    const root = scratch();
    writeFileSync(join(root, 'kept'), '');
    const [temporary, given] = [await open(sandbox()), await open(sandbox({ root }))];
    await given.backend.destroy(temporary.workspace);
    await temporary.backend.destroy(given.workspace);
    const { folder, id } = temporary.workspace as Record<string, string>;
    expect([existsSync(join(folder, `countersign-${id}`)), readdirSync(root)]).toEqual([false, ['kept']]);
  });

  it('removes a temporary workspace that was replaced by a link, and files beside it', async () => {
    const outside = scratch();
    writeFileSync(join(outside, 'kept'), '');
    const { backend, workspace } = await open(sandbox());
    const { folder, id } = workspace as Record<string, string>;
    const outer = join(folder, `countersign-${id}`);
    rmSync(join(outer, 'workspace'), { recursive: true });
    symlinkSync(outside, join(outer, 'workspace'));
    writeFileSync(join(outer, 'beside'), '');
    await backend.destroy(workspace);
    expect([existsSync(outer), readdirSync(outside)]).toEqual([false, ['kept']]);
  });

  it('shows no host path in a refusal, and touches nothing outside', async () => {
    const parent = scratch();
    const root = join(parent, 'work');
    mkdirSync(`${root}-twin`);
    writeFileSync(`${root}-twin/file`, 'outside');
    const { sh, read, write } = await open(sandbox({ root }));
    await sh(`ln -s ${root}-twin twin; ln -s ${parent}/new dangling; ln -s new/../../new winding; touch file`);
    for (const path of ['twin/file', 'dangling', 'winding', 'file/below', 'x'.repeat(300), `${root}/file`, '.']) {
      for (const use of [read, () => write(path, 'changed')]) {
        expect(await refusal(use(path))).not.toMatch(/sandbox-test|\/proc/);
      }
    }
    expect(readdirSync(parent)).toEqual(['work', 'work-twin']);
    expect(readdirSync(root)).toEqual(['dangling', 'file', 'twin', 'winding']);
    expect(readFileSync(`${root}-twin/file`, 'utf8')).toBe('outside');
  });

  it('applies its limits and variables', async () => {
    const { sh, read, write, send } = await open(sandbox({ maxOutputBytes: 5, maxFileBytes: 4, env: { A: 'ééé' } }));
    expect(await sh('echo "$A" | tee long; printf "\\377" > binary')).toMatchObject({ stdout: 'éé', truncated: true });
    expect(await refusal(read('long'))).toMatch(/7 bytes, and the limit is 4/);
    expect(await refusal(write('long', '12345'))).toMatch(/too large/);
    expect(await refusal(read('binary'))).toMatch(/base64/);
    await sh('touch $(seq 1000)');
    const { entries, truncated } = await send({ type: 'files.list' });
    expect([entries.length, truncated]).toEqual([1000, true]);
  });

  it('runs a program longer than an argument may be, and one that imports', async () => {
    const { sh, send } = await open(sandbox());
    expect((await sh(`# ${'x'.repeat(300_000)}\necho long & wait`)).stdout).toBe('long\n');
    const code = `import { sep } from 'node:path'; console.log(await sep)`;
    expect((await send({ type: 'code.run', language: 'javascript', code })).stdout).toBe('/\n');
  });

  it('returns when a child in another session holds the output open', async () => {
    const { sh } = await open(sandbox());
    const child = `touch ready; for i in $(seq 1200); do echo >&2 || exit; sleep 0.05; done`;
    const result = await sh(`setsid sh -c '${child}' & until [ -e ready ]; do sleep 0.05; done; echo over`);
    expect(result).toMatchObject({ stdout: 'over\n', exitCode: 0, timedOut: false });
  });

  it('ends a command when the app is killed', async () => {
    const root = scratch();
    const beats = join(root, 'beats');
    const script = `
      import { ${sandbox.name} as sandbox } from '@countersign/sandbox';
      const backend = sandbox({ root: process.argv[1] });
      const command = 'for i in $(seq 400); do echo >> beats; sleep 0.05; done';
      await backend.dispatch(await backend.create(), { type: 'commands.run', command });`;
    const app = spawn(process.execPath, ['--input-type=module', '-e', script, root], { stdio: 'inherit' });
    await until(() => existsSync(beats) || app.exitCode !== null);
    app.kill('SIGKILL');
    if (app.exitCode === null) await once(app, 'exit');
    for (let size = 0; size !== statSync(beats).size; await sleep(300)) size = statSync(beats).size;
    expect(statSync(beats).size).toBeLessThan(400);
  });

  it('refuses a mistaken option', () => {
    expect(() => sandbox({ rot: '.' } as never)).toThrow(/no option "rot"/);
    expect(() => sandbox({ root: '' })).toThrow(/root must be/);
    expect(() => sandbox({ maxOutputBytes: NaN })).toThrow(/maxOutputBytes must be/);
  });
});
