// Compiles the docs' samples against the built packages, and runs them. `npm test` builds first.
import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import ts from 'typescript';
import { anchorsOf, promisedOutput, relativeLinksOf, samplesOf } from './support/markdown.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const read = (page: string): string => readFileSync(join(root, page), 'utf8');
const inFolder = (folder: string): string[] => readdirSync(join(root, folder)).map((name) => `${folder}/${name}`);

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...inFolder('docs'),
  ...inFolder('examples').map((example) => `${example}/README.md`),
].filter((page) => page.endsWith('.md') && existsSync(join(root, page)));
const samples = pages.flatMap((page) => samplesOf(read(page)).map((sample) => ({ page, ...sample })));

const options: ts.CompilerOptions = {
  target: ts.ScriptTarget.ES2022,
  lib: ['lib.es2023.d.ts'],
  module: ts.ModuleKind.NodeNext,
  types: ['node'],
  strict: true,
  experimentalDecorators: true,
  emitDecoratorMetadata: true,
  skipLibCheck: true,
};
const host = ts.createCompilerHost(options);
let folder: string;
let program: ts.Program;

const fileOf = ({ page, line }: (typeof samples)[number]): string =>
  join(folder, `${page.replaceAll('/', '-')}-${line}.mts`);

beforeAll(() => {
  // Inside the checkout, so that the samples find its node_modules.
  mkdirSync(join(root, '.data'), { recursive: true });
  folder = mkdtempSync(join(root, '.data/docs-'));
  for (const sample of samples) writeFileSync(fileOf(sample), sample.code);
  program = ts.createProgram(samples.map(fileOf), options, host);
}, 120_000);

afterAll(() => rmSync(folder, { recursive: true, force: true }));

describe.each(samples)('the sample in $page from line $line', (sample) => {
  it('compiles', () => {
    const diagnostics = ts.getPreEmitDiagnostics(program, program.getSourceFile(fileOf(sample)));
    expect(ts.formatDiagnostics(diagnostics, host)).toBe('');
  }, 120_000);

  if (!sample.runs) return;

  it('runs, and prints what it says', async () => {
    program.emit(program.getSourceFile(fileOf(sample)));
    const { stdout } = await promisify(execFile)(process.execPath, [fileOf(sample).replace(/ts$/, 'js')], {
      cwd: mkdtempSync(join(folder, 'cwd-')),
      // No provider key or base URL reaches a sample.
      env: { PATH: process.env.PATH },
      timeout: 50_000,
    });
    const missing = promisedOutput(sample.code).filter((text) => !stdout.includes(text));
    expect({ missing, stdout }).toEqual({ missing: [], stdout });
  }, 60_000);
});

it.each(pages)('every relative link in %s leads somewhere', (page) => {
  const broken = relativeLinksOf(read(page)).filter((link) => {
    const [path, anchor] = link.split('#').map(decodeURIComponent);
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(join(root, target))) return true;
    return anchor !== undefined && target.endsWith('.md') && !anchorsOf(read(target)).includes(anchor);
  });
  expect(broken).toEqual([]);
});
