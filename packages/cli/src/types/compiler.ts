import { existsSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import type ts from 'typescript';

/** The compiler's API. It is passed around, because two copies give different numbers to the same flags. */
export type Compiler = typeof ts;

export interface TypeView {
  readonly ts: Compiler;
  readonly checker: ts.TypeChecker;
}

export const isTypeScript = (path: string): boolean => /\.[cm]?tsx?$/.test(path);

// The other faults of a configuration are the build's to report, and may only mean another compiler version.
const UNREADABLE_BASE = [5083, 6053];

/** The given configuration, or else the one nearest to a file. */
export function readConfig(ts: Compiler, file: string, tsconfig?: string): ts.ParsedCommandLine | undefined {
  const path =
    tsconfig === undefined
      ? ts.findConfigFile(dirname(file), ts.sys.fileExists)
      : ts.resolveProjectReferencePath({ path: resolve(tsconfig) });
  if (path === undefined) return undefined;
  if (!existsSync(path)) throw new Error(`${path}: there is no such file. Give the path of a tsconfig.json.`);
  const refuse = (diagnostic: ts.Diagnostic): never => {
    throw new Error(`${path}: cannot read this configuration. ${describeDiagnostic(ts, diagnostic)}`);
  };
  const host = { ...ts.sys, onUnRecoverableConfigFileDiagnostic: refuse };
  const config = ts.getParsedCommandLineOfConfigFile(path, undefined, host)!;
  const isFatal = ({ code }: ts.Diagnostic): boolean => code < 2000 || UNREADABLE_BASE.includes(code);
  ts.getConfigFileParsingDiagnostics(config).filter(isFatal).forEach(refuse);
  return config;
}

/** A project's options, with what reading its types needs. */
export function readingOptions(ts: Compiler, config: ts.ParsedCommandLine | undefined): ts.CompilerOptions {
  const given = config?.options ?? { experimentalDecorators: true, allowImportingTsExtensions: true };
  const { module = ts.ModuleKind.Preserve } = given;
  const followsNode = module >= ts.ModuleKind.Node16 && module <= ts.ModuleKind.NodeNext;
  return {
    target: ts.ScriptTarget.ES2022,
    module,
    // TypeScript 6's default. That of 5.9 does not find packages.
    ...(!followsNode && { moduleResolution: ts.ModuleResolutionKind.Bundler }),
    ...given,
    // Without it, the compiler erases `null` and `undefined` from every union.
    strictNullChecks: true,
    noEmit: true,
    skipLibCheck: true,
    // Parsing the DOM's and Node's declarations takes most of the time, and neither describes JSON.
    lib: ['lib.esnext.d.ts'],
    types: [],
  };
}

export function describeDiagnostic(ts: Compiler, { file, start, messageText }: ts.Diagnostic): string {
  const text = ts.flattenDiagnosticMessageText(messageText, ' ');
  return file ? `${lineAt(file, start ?? 0)}: ${text}` : text;
}

/** `file:line`, from the working directory. */
export function lineOf(node: ts.Node): string {
  return lineAt(node.getSourceFile(), ((node as ts.NamedDeclaration).name ?? node).getStart());
}

function lineAt(file: ts.SourceFile, position: number): string {
  return `${relative(process.cwd(), file.fileName)}:${file.getLineAndCharacterOfPosition(position).line + 1}`;
}

export function resolveAlias({ ts, checker }: TypeView, symbol: ts.Symbol | undefined): ts.Symbol | undefined {
  return symbol && symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
}

export function membersOfUnion(type: ts.Type): readonly ts.Type[] {
  return type.isUnion() ? type.types : [type];
}

/** The name of a type that the language or the platform declares, such as `Date`; not of a user's own `Date`. */
export function builtInName(type: ts.Type): string | undefined {
  const symbol = type.getSymbol();
  const isBuiltIn = (node: ts.Node): boolean =>
    /\/lib\.[\w.]+\.d\.ts$|\/@types\/node\//.test(node.getSourceFile().fileName);
  // `__type` is what a mapped type such as Record or Partial is called.
  return symbol?.name !== '__type' && symbol?.declarations?.some(isBuiltIn) ? symbol.name : undefined;
}
