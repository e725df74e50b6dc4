import type ts from 'typescript';
import type { Compiler } from '../compiler.js';

/** How a relative import of `order.ts` ends. */
export type ImportStyle = 'js' | 'ts' | 'bare';

/** As the app writes its own imports, since those are what its bundler and its test runner are set up to resolve. */
export function importStyleOf(ts: Compiler, program: ts.Program, files: readonly ts.SourceFile[]): ImportStyle {
  const paths = files
    .flatMap(({ statements }) => statements.filter(ts.isImportDeclaration))
    .map(({ moduleSpecifier }) => (moduleSpecifier as ts.StringLiteral).text)
    .filter((path) => path.startsWith('.'));
  const { allowImportingTsExtensions, rewriteRelativeImportExtensions } = program.getCompilerOptions();
  const takesTs = allowImportingTsExtensions ?? rewriteRelativeImportExtensions;
  if (takesTs && paths.some((path) => /\.[cm]?tsx?$/.test(path))) return 'ts';
  return paths.some((path) => !/\.([cm]?js|json)$/.test(path)) ? 'bare' : 'js';
}
