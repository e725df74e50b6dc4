import { describe, expect, it } from '@jest/globals';
import { visible } from '../src/terminal/visible.js';
import { appAt, clerk, desk, HOSTILE, manager, rawIn } from './command.js';

const refundOf = (amount: number) => ['call', 'refund', JSON.stringify({ order: 'A-1', amount }), ...clerk];

describe('calls and decisions', () => {
  it.concurrent('shows the tools that authorize hides, but does not call them', async () => {
    const { run, json, ledger } = desk();
    expect((await run('tools')).stdout).toMatch(/refund\(order, amount\)[^]*by manager, may edit amount/);
    expect((await json('tools', ...manager)).value).toEqual([]);
    expect(await json('call', 'refund', '{"order":"A-1","amount":5}')).toMatchObject({ code: 4 });
    expect(ledger()).toEqual([]);
  });

  it.concurrent('pays once, the edited amount, and only after a manager approves', async () => {
    const { run, json, ledger } = desk();
    const { code, value, stderr } = await json(...refundOf(250));
    expect([code, stderr.includes('warning')]).toEqual([3, false]);
    const approve = ['approvals', 'approve', value.approvalId, '--run'];
    expect((await run(...approve)).code).toBe(2);
    expect(await json(...approve, ...clerk, '--role', 'manager')).toMatchObject({
      code: 4,
      value: { error: { code: 'forbidden' } },
    });
    expect(ledger()).toEqual([]);
    const approved = await run(...approve, ...manager, '--edit', '{"amount":180}');
    expect(approved).toMatchObject({ code: 0, stdout: expect.stringContaining('The call has run.') });
    expect((await run(...approve, ...manager)).code).toBe(4);
    expect(ledger()).toEqual(['180']);
  });

  it.concurrent('says that an approved call has not run, until its key carries it on', async () => {
    const { run, json, ledger } = desk();
    const { value } = await json(...refundOf(250), '--key', 'k');
    const principal = '{"id":"boss","roles":["manager"],"tenant":"north"}';
    const approved = await run('approvals', 'approve', value.approvalId, '--principal', principal);
    expect([approved.code, ledger()]).toEqual([0, []]);
    expect(approved.stdout).toContain('has not run yet');
    expect([(await run(...refundOf(250), '--key', 'k')).code, ledger()]).toEqual([0, ['250']]);
  });

  it.concurrent('never runs a rejected call, and logs why', async () => {
    const { run, json, ledger } = desk();
    const { value } = await json(...refundOf(250));
    expect((await json('log', value.sessionId)).value.calls).toMatchObject([{ status: 'waiting' }]);
    const rejected = await run('approvals', 'reject', value.approvalId, ...manager, '--reason', 'Too much.');
    expect(rejected).toMatchObject({ code: 0, stdout: expect.stringContaining('never will') });
    expect((await run('log', value.sessionId)).stdout).toMatch(
      /"amount":250[^]*rejected +by boss \(north\), "Too much/,
    );
    expect(ledger()).toEqual([]);
  });

  it.concurrent('warns that a call waiting in memory is lost', async () => {
    const result = await desk().run('call', 'ping', '--app', appAt('list.js'));
    expect(result).toMatchObject({ code: 3, stderr: expect.stringMatching(/^warning: .*memory store/) });
  });

  it.concurrent('reads stdin, and finishes a call when its pipes are closed', async () => {
    const { start, ledger } = desk();
    const { child, ended } = start('call', 'refund', '-', ...clerk);
    child.stdout.destroy();
    child.stderr.destroy();
    child.stdin.end('{"order":"A-1","amount":5}');
    expect([(await ended).code, ledger()]).toEqual([0, ['5']]);
  });

  it.concurrent('reports an interrupted call as unknown', async () => {
    const { child, ended } = desk().start('call', 'hang', ...clerk);
    child.stderr.on('data', (text) => text.includes('Hanging.') && child.kill('SIGINT'));
    expect(await ended).toMatchObject({ code: 5, stdout: expect.stringContaining('unknown') });
  });
});

describe("a model's text", () => {
  const expectTame = ({ stdout, stderr }: { stdout: string; stderr: string }) => {
    expect(stdout + stderr).toContain('\\u202e');
    expect(rawIn(stdout + stderr)).toEqual([]);
    expect(stdout + stderr).not.toMatch(/^\s*Status +approved/m);
  };

  it.concurrent('is escaped in lists, requests and logs, and whole in JSON', async () => {
    const { json, folder } = desk({ SAYS: HOSTILE });
    const listed = await json('approvals', 'list');
    const [request] = listed.value.items;
    expect(request.input.order).toBe(HOSTILE);
    expectTame(listed);
    expectTame(await desk({ DESK: folder }).run('approvals', 'list'));
    for (const args of [
      ['approvals', 'show', request.id],
      ['log', 'chat'],
    ]) {
      expectTame(await desk({ DESK: folder }).run(...args));
    }
  });

  it.concurrent("is escaped in results, errors and the app's own logs", async () => {
    const { run } = desk();
    const text = JSON.stringify({ text: HOSTILE });
    const results = [await run('call', 'echo', text, ...clerk), await run('call', 'fail', text, ...clerk)];
    results.push(await run(HOSTILE));
    expect(results.map(({ code }) => code)).toEqual([0, 1, 2]);
    results.forEach(expectTame);
  });

  it('stays readable in any script', () => {
    expect(visible('Größe 注文 طلب 😀')).toBe('Größe 注文 طلب 😀');
  });
});
