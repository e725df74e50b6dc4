import { fileURLToPath } from 'node:url';
import { expect, it } from '@jest/globals';
import ts from 'typescript';

it('types handlers and predicates from type maps, zod, JSON Schema literals and classes', () => {
  const fixture = fileURLToPath(new URL('fixtures/typed-tools.ts', import.meta.url));
  const options: ts.CompilerOptions = {
    strict: true,
    noEmit: true,
    experimentalDecorators: true,
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.NodeNext,
    lib: ['lib.es2023.d.ts'],
    types: ['node'],
  };
  const host = ts.createCompilerHost(options);
  const program = ts.createProgram([fixture], options, host);
  const file = program.getSourceFile(fixture)!;
  const diagnostics = [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)];
  expect(ts.formatDiagnostics(diagnostics, host)).toBe('');
}, 120_000);
