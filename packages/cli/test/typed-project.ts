import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { transformFileSync } from '@swc/core';
import { desk } from './command.js';

const NODE_MODULES = fileURLToPath(new URL('../../../node_modules', import.meta.url));

const compilerOptions = {
  strict: true,
  module: 'NodeNext',
  target: 'ES2022',
  lib: ['ES2022'],
  types: ['node'],
  skipLibCheck: true,
  experimentalDecorators: true,
  emitDecoratorMetadata: true,
  rootDir: 'src',
  outDir: 'tsc',
};

export type Compiler = 'tsc' | 'swc' | 'tsx';

/** An app in a folder of its own. Its `src` has the given files, or else those of `typed-app`. */
export function typedProject(files?: Record<string, string>) {
  const made = desk();
  const at = (name: string) => join(made.folder, name);
  const read = (name: string) => readFileSync(at(name), 'utf8');
  const write = (name: string, text: string) => {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), text);
  };
  const node = (...args: string[]) => promisify(execFile)(process.execPath, args, { cwd: made.folder, env: made.env });

  symlinkSync(NODE_MODULES, at('node_modules'));
  write('package.json', '{ "type": "module" }');
  write('tsconfig.json', JSON.stringify({ compilerOptions, include: ['src'] }));
  if (!files) cpSync(fileURLToPath(new URL('typed-app', import.meta.url)), at('src'), { recursive: true });
  for (const [name, text] of Object.entries(files ?? {})) write(`src/${name}`, text);

  /** To CommonJS, as Nest's builder does. tsc writes ES modules here, so both are tried. */
  function buildWithSwc(): void {
    write('swc/package.json', '{ "type": "commonjs" }');
    for (const name of readdirSync(at('src'), { recursive: true, encoding: 'utf8' })) {
      if (!name.endsWith('.ts')) continue;
      const { code } = transformFileSync(at(`src/${name}`), {
        module: { type: 'commonjs' },
        jsc: {
          target: 'es2021',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true, useDefineForClassFields: false },
        },
      });
      write(`swc/${name.replace(/ts$/, 'js')}`, code);
    }
  }

  /** Compiles the app and runs one of its modules. Gives the JSON that it prints. */
  async function execute(compiler: Compiler, module: string, ...args: string[]) {
    if (compiler === 'tsc') await node(join(NODE_MODULES, 'typescript/bin/tsc'));
    if (compiler === 'swc') buildWithSwc();
    const start = compiler === 'tsx' ? ['--import', 'tsx', `src/${module}.ts`] : [`${compiler}/${module}.js`];
    return JSON.parse((await node(...start, ...args)).stdout);
  }

  const edit = (name: string, from: string, to: string) => write(name, read(name).replace(from, to));
  return { ...made, read, write, edit, execute };
}
