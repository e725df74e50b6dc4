// Node's module hooks, doing for Stryker's copy of the project what jest.config.js does for jest.
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import jestConfig from '../../jest.config.js';

const [, { tsconfig: compilerOptions }] = jestConfig.transform['\\.ts$'];
let copy;

export function initialize(url) {
  copy = url;
}

export function resolve(specifier, context, next) {
  if (specifier === '@jest/globals') return next(new URL('jest-globals.js', import.meta.url).href, context);
  const [, name, entry = 'index'] = /^@countersign\/([a-z-]+)(?:\/([a-z-]+))?$/.exec(specifier) ?? [];
  if (name) return next(new URL(`packages/${name}/src/${entry}.ts`, copy).href, context);
  if (!specifier.startsWith('.') || !context.parentURL?.startsWith(copy)) return next(specifier, context);

  const url = new URL(specifier, context.parentURL);
  if (!existsSync(url)) url.pathname = url.pathname.replace(/\.js$/, '.ts');
  // Each test file gets its own copy of the helpers, which may add hooks to it.
  if (url.href.slice(copy.length - 1).includes('/test/')) url.search = new URL(context.parentURL).search;
  return next(url.href, context);
}

export async function load(url, context, next) {
  if (!url.startsWith(copy) || !new URL(url).pathname.endsWith('.ts')) return next(url, context);
  const fileName = fileURLToPath(url);
  // Kept, because Stryker starts a new process after each mutant that hangs one.
  const compiled = `${fileName}.compiled`;
  if (!existsSync(compiled)) {
    const { default: ts } = await import('typescript');
    const draft = `${compiled}.${randomUUID()}`;
    writeFileSync(draft, ts.transpileModule(readFileSync(fileName, 'utf8'), { fileName, compilerOptions }).outputText);
    renameSync(draft, compiled);
  }
  return { format: 'module', source: readFileSync(compiled), shortCircuit: true };
}
