import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { same, type Cases, type TestWorkspace } from './test-workspace.js';

// Bounded, so that a backend which fails the case leaves nothing behind for long.
const HEARTBEAT = `(trap '' TERM HUP; for i in $(seq 1200); do echo >> beats; sleep 0.05; done) &
until [ -s beats ]; do sleep 0.05; done`;

async function assertStopped({ read, exists }: TestWorkspace): Promise<void> {
  const beats = async (): Promise<string> => ((await exists('beats')) ? read('beats') : '');
  const before = await beats();
  await sleep(300);
  assert.equal(await beats(), before, 'A child of the command is still running.');
}

export const commandCases: Cases = {
  async 'gives the output and exit code of a command'({ sh }) {
    same(await sh('echo out; echo err >&2; exit 3'), {
      exitCode: 3,
      stdout: 'out\n',
      stderr: 'err\n',
      timedOut: false,
      truncated: false,
    });
  },

  async 'shares its files with commands, in the folder asked for'({ write, read, send }) {
    await write('sub/in', 'passed');
    await send({ type: 'commands.run', command: 'cat in > out', cwd: 'sub' });
    assert.equal(await read('sub/out'), 'passed');
  },

  async 'runs JavaScript, Python and shell in the workspace'({ write, send }) {
    await write('in', `it's "é"`);
    const programs = [
      ['javascript', `console.log(require('node:fs').readFileSync('in', "utf8"))`],
      ['python', `print(open('in', encoding="utf-8").read())`],
      ['shell', 'cat in\necho'],
    ] as const;
    for (const [language, code] of programs) {
      const { stdout, stderr, exitCode } = await send({ type: 'code.run', language, code });
      same({ stdout, stderr, exitCode }, { stdout: `it's "é"\n`, stderr: '', exitCode: 0 });
    }
  },

  async 'gives a command no input to wait for'({ sh }) {
    assert.equal((await sh('cat\necho after')).stdout, 'after\n');
  },

  async "keeps the app's environment from commands"({ sh }) {
    process.env.COUNTERSIGN_CONFORMANCE = 'private';
    try {
      const { stdout } = await sh('env');
      assert.match(stdout, /PATH=/);
      assert.doesNotMatch(stdout, /COUNTERSIGN_CONFORMANCE/);
    } finally {
      delete process.env.COUNTERSIGN_CONFORMANCE;
    }
  },

  async 'caps output, and lets the command finish'({ sh, exists }) {
    const { stdout, truncated, exitCode } = await sh('yes | head -c 5000000; touch finished');
    same({ truncated, exitCode }, { truncated: true, exitCode: 0 });
    assert.ok(stdout.startsWith('y\ny\n') && stdout.length < 2_000_000);
    assert.ok(await exists('finished'));
  },

  async 'ends a command and its children at the deadline'(test) {
    const { timedOut, exitCode } = await test.sh(`${HEARTBEAT}; sleep 60`, 1000);
    same({ timedOut, exitCode }, { timedOut: true, exitCode: null });
    await assertStopped(test);
  },

  async 'ends a command and its children on abort'(test) {
    const controller = new AbortController();
    let isOver = false;
    const command = `${HEARTBEAT}; sleep 20; touch finished`;
    const over = Promise.allSettled([test.send({ type: 'commands.run', command }, controller.signal)]);
    void over.then(() => (isOver = true));
    while (!isOver && !(await test.exists('beats'))) await sleep(20);
    controller.abort();
    assert.equal((await over)[0].status, 'rejected');
    same([await test.exists('beats'), await test.exists('finished')], [true, false]);
    await assertStopped(test);
  },

  async 'starts nothing once aborted'({ send, exists }) {
    await assert.rejects(send({ type: 'commands.run', command: 'touch ran' }, AbortSignal.abort()));
    await assert.rejects(send({ type: 'files.write', path: 'ran', data: '' }, AbortSignal.abort()));
    assert.equal(await exists('ran'), false);
  },

  async 'ends background children with their command'(test) {
    const { timedOut, exitCode } = await test.sh(HEARTBEAT);
    same({ timedOut, exitCode }, { timedOut: false, exitCode: 0 });
    await assertStopped(test);
  },
};
