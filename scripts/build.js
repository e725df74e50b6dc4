// Builds every workspace as ESM with tsc, then gives each package a CommonJS twin.
import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const require = createRequire(import.meta.url);

const isStale = (output, input) => !existsSync(output) || statSync(output).mtimeMs < statSync(input).mtimeMs;

/** tsc has checked the types already, and `isolatedModules` makes one file at a time safe. */
function toCommonJs(source) {
  const ts = require('typescript');
  const compilerOptions = { module: 'CommonJS', target: 'ES2022', esModuleInterop: true, experimentalDecorators: true };
  return ts.transpileModule(readFileSync(source, 'utf8'), { compilerOptions }).outputText;
}

function buildCommonJs(folder) {
  const cjs = join(folder, 'dist/cjs');
  for (const file of readdirSync(join(folder, 'src'), { recursive: true }).filter((name) => name.endsWith('.ts'))) {
    const source = join(folder, 'src', file);
    const output = join(cjs, file.replace(/\.ts$/, '.js'));
    const types = file.replace(/\.ts$/, '.d.ts');
    mkdirSync(dirname(output), { recursive: true });
    if (isStale(output, source)) writeFileSync(output, toCommonJs(source));
    cpSync(join(folder, 'dist/esm', types), join(cjs, types));
  }
  writeFileSync(join(cjs, 'package.json'), '{ "type": "commonjs" }\n');
}

const tsc = spawnSync(process.execPath, [require.resolve('typescript/bin/tsc'), '--build'], {
  cwd: root,
  stdio: 'inherit',
});
if (tsc.status !== 0) process.exit(tsc.status ?? 1);
for (const name of readdirSync(join(root, 'packages'))) buildCommonJs(join(root, 'packages', name));
