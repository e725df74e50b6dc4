import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { COMMANDS } from '../src/commands/index.js';
import { UsageError } from '../src/exit-codes.js';
import { principalOf } from '../src/options.js';
import { parseCommandLine } from '../src/parse-command-line.js';
import { appAt, desk } from './command.js';

describe('the command line', () => {
  it.each(COMMANDS.map(({ name }) => name))('has help for %s', (name) => {
    expect(parseCommandLine([...name.split(' '), '--help'])).toMatchObject({
      lines: expect.arrayContaining([expect.stringContaining(`Usage: countersign ${name}`)]),
    });
  });

  it.each([
    [[], 'Name a command'],
    [['tols'], 'Did you mean "tools"?'],
    [['approvals'], 'approvals list, approvals show'],
    [['call'], 'NAME is missing'],
    [['call', 'a', '{}', 'b'], 'one argument too many'],
    [['tools', '--force'], 'no option --force'],
    [['call', 'a', '--run'], 'does not take --run'],
    [['call', 'a', '--as', 'x', '--as', 'y'], '--as is given twice'],
    [['call', 'a', '--tenant='], '--tenant is empty'],
    [['call', 'a', '--as'], 'argument missing'],
  ])('refuses %j', (args, message) => {
    expect(() => parseCommandLine(args)).toThrow(UsageError);
    expect(() => parseCommandLine(args)).toThrow(message);
  });

  it.each([
    [{ role: ['manager'] }, 'Name it with --as'],
    [{ as: 'a', principal: '{"id":"b"}' }, 'either'],
    [{ principal: '{' }, 'not JSON'],
    [{ principal: '{}' }, 'with an id'],
  ])('makes no principal of %j', (values, message) => {
    expect(() => principalOf(values)).toThrow(message);
  });

  it('gives help and its version without an app, and exits with 2 when one is needed', async () => {
    const { run, json } = desk({ COUNTERSIGN_APP: '' });
    const [help, version, tools] = await Promise.all([run('--help'), run('--version'), json('tools')]);
    expect(help).toMatchObject({ code: 0, stdout: expect.stringContaining('Exit codes') });
    expect(version).toMatchObject({ code: 0, stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/) });
    expect(tools).toMatchObject({ code: 2, value: { error: { code: 'usage' } } });
  });
});

describe('the app', () => {
  it.concurrent.each(['options.cjs', 'named.cjs'])('may be %s', async (name) => {
    expect(await desk().json('call', 'ping', '--app', appAt(name))).toMatchObject({
      code: 0,
      value: { value: 'pong' },
    });
  });

  it.concurrent('may be a Nest context, which logs to stderr and is closed', async () => {
    const { value, stderr } = await desk().json('tools', '--app', appAt('nest.js'));
    expect(value).toMatchObject([{ name: 'ping' }]);
    expect(stderr).toMatch(/app \| \[Nest\][^]*app \| Destroyed/);
  });

  it.concurrent.each([
    ['app.ts', 'export default class { @Param() a: string }', 'Compile it with tsc'],
    ['app.mjs', 'export const other = 1;', 'exports no app'],
    ['app.mjs', 'export default () => new Promise(() => {});', 'nothing will settle'],
    ['app.mjs', 'export default () => new Promise(() => setTimeout(() => { throw new Error("Late.") }));', 'Late.'],
    ['app.cjs', 'exports.__esModule = true; exports.default = [1];', 'The runtime cannot start'],
  ])('fails with a reason when %s is: %s', async (name, source, message) => {
    const { folder, run } = desk();
    writeFileSync(join(folder, name), source);
    expect(await run('tools', '--app', name)).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});
