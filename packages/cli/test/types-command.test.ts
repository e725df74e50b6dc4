import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { typedProject } from './typed-project.js';

const SLOW_MS = 90_000;
const OUTPUT = 'src/countersign.types.ts';

const TOOLS = `
  import { Param, Tool } from '@countersign/decorators';
  import { IsArray, IsString } from 'class-validator';
  export class Refund {
    @IsArray() ids!: string[];
    @IsString() reason!: string;
  }
  export class Orders {
    @Tool() refund(dto: Refund) {}
    @Tool() close(@Param({ name: 'id' }) id: string) {}
  }`;

/** Prints the tools' names, or why they cannot be collected. */
const MAIN = `
  import { createRuntime } from '@countersign/loop';
  import { Orders } from './tools.js';
  import './countersign.types.js';
  Promise.resolve()
    .then(() => createRuntime({ tools: [new Orders()] }).tools())
    .then((tools) => tools.map(({ name }) => name), (error) => error.message)
    .then((outcome) => console.log(JSON.stringify(outcome)));`;

const small = (tools = TOOLS) => typedProject({ 'tools.ts': tools, 'main.ts': MAIN });

it(
  'fails --check while the file is missing or stale, and rewrites it only when a type has changed',
  async () => {
    const { json, edit, folder, read } = small();
    const outcomeOf = async (...options: string[]) => {
      const { code, value } = await json('types', 'src/main.ts', ...options);
      return [value.status, code];
    };
    expect(await outcomeOf('--check')).toEqual(['missing', 1]);
    expect(await outcomeOf()).toEqual(['written', 0]);
    expect(read(OUTPUT)).not.toContain(folder);

    const writtenAt = statSync(join(folder, OUTPUT)).mtimeMs;
    edit('src/tools.ts', 'export class Refund', '\n\nexport class Refund');
    expect(await outcomeOf()).toEqual(['current', 0]);
    edit('src/tools.ts', 'string[]', 'number[]');
    expect(await outcomeOf('--check')).toEqual(['stale', 1]);
    expect(statSync(join(folder, OUTPUT)).mtimeMs).toBe(writtenAt);
  },
  SLOW_MS,
);

it(
  'stops an app whose classes show that the file is stale',
  async () => {
    const { run, write, execute } = small();
    await run('types', 'src/main.ts');
    expect(await execute('swc', 'main')).toEqual(['refund', 'close']);
    for (const [from, to, said] of [
      ['@IsArray()', '@IsString() note!: string; @IsArray()', 'the field "note" is new'],
      ['@IsString() reason!: string;', '', 'the field "reason" is gone'],
      ['reason!: string', 'reason!: number', 'the field "reason" has another type'],
      ['id: string', 'id: number', 'parameter 1 has another type'],
      ['id: string', 'id: string, force: boolean', 'had 1 parameters, and has 2'],
    ] as const) {
      write('src/tools.ts', TOOLS.replace(from, to));
      expect(await execute('swc', 'main')).toMatch(new RegExp(`is stale: .*${said}.*Run that command again`));
    }
  },
  SLOW_MS,
);

it(
  'warns of a type that JSON cannot carry, and of a class that it cannot import',
  async () => {
    const { code, value } = await small(`
      import { Tool } from '@countersign/decorators';
      import { IsDefined } from 'class-validator';
      class Hidden { @Tool() run() {} }
      export class Pay { @IsDefined() amount!: bigint; }
      export class Orders { @Tool() pay(dto: Pay) {} }`).json('types', 'src/main.ts');
    expect(value.warnings).toEqual([
      { place: 'src/tools.ts:5 Pay.amount', message: expect.stringContaining('JSON cannot carry bigint') },
      { place: 'src/tools.ts:4 Hidden', message: expect.stringContaining('Export it.') },
    ]);
    expect(code).toBe(0);
  },
  SLOW_MS,
);

it('leaves alone a file that it did not write, and takes only a TypeScript entry', async () => {
  const { run, read } = small();
  const result = await run('types', 'src/main.ts', '--out', 'src/tools.ts');
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('was not written by this command') });
  expect(read('src/tools.ts')).toBe(TOOLS);
  expect((await run('types', 'package.json')).code).toBe(2);
});
