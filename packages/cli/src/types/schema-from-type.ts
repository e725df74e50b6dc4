import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { JsonSchema } from '@countersign/core';
import { checkOptions, is, type OptionRules } from '@countersign/core/internal';
import type ts from 'typescript';
import { describeDiagnostic, lineOf, readConfig, readingOptions, resolveAlias, type TypeView } from './compiler.js';
import { generateSchema, loadLibrary } from './generate-schema.js';
import { shapesOfSchema } from './shapes.js';
import { tidySchema } from './tidy-schema.js';

export interface SchemaFromTypeOptions {
  /** The TypeScript file that declares or exports the type. */
  readonly file: string;
  /** The name of an interface or a type alias. */
  readonly type: string;
  /** Says how imports resolve. Defaults to the tsconfig.json nearest to the file. */
  readonly tsconfig?: string;
}

const RULES: OptionRules<SchemaFromTypeOptions> = {
  file: is.required([is.text[0], "a path, such as 'src/search.ts'"]),
  type: is.required([is.text[0], 'the name of a type']),
  tsconfig: is.text,
};

/** A closed JSON Schema for `defineTool`, from a type and its JSDoc. It reads the source and runs none of it. */
export async function schemaFromType(options: SchemaFromTypeOptions): Promise<JsonSchema> {
  checkOptions('schemaFromType', options, RULES, { warnUnlessNear: [] });
  const { file, type, tsconfig } = options;
  const path = resolve(file);
  if (!existsSync(path)) throw new Error(`${file}: there is no such file. Give the path of a TypeScript source.`);
  // The library reads types with its own copy of the compiler, so that copy must make the program.
  const library = await loadLibrary('schemaFromType');
  const { ts } = library;

  const config = readConfig(ts, path, tsconfig);
  const ambient = config?.fileNames.filter((name) => /\.d\.[cm]?ts$/.test(name)) ?? [];
  const program = ts.createProgram([path, ...ambient], readingOptions(ts, config));
  const source = program.getSourceFile(path);
  if (!source) throw new Error(`${file}: this is not a TypeScript file. Give the source that declares ${type}.`);
  const [broken] = program.getSyntacticDiagnostics();
  if (broken) throw new Error(`${type}: correct the syntax at ${describeDiagnostic(ts, broken)}`);

  const checker = program.getTypeChecker();
  const symbol = findType({ ts, checker }, source, type, file);
  const refuse = (message: string, trail: readonly ts.Symbol[]): never => {
    const declaration = [symbol, ...trail].findLast(({ declarations }) => declarations?.length)?.declarations?.[0];
    const path = [type, ...trail.slice(0, 8).map((member) => member.name)].join('.');
    throw new TypeError(`${path}${declaration ? ` (${lineOf(declaration)})` : ''}: ${message}`);
  };
  const subject = { symbol, type: checker.getDeclaredTypeOfSymbol(symbol), refuse };
  const schema = tidySchema(generateSchema(library, program, subject)) as JsonSchema;
  if (!shapesOfSchema(schema, schema).every(({ kind }) => kind === 'object')) {
    throw new TypeError(`${type}: a tool's input must be an object. Give the value a name, as in { value: ${type} }.`);
  }
  return { type: 'object', ...schema };
}

function findType(view: TypeView, source: ts.SourceFile, name: string, file: string): ts.Symbol {
  const { ts, checker } = view;
  const module = checker.getSymbolAtLocation(source);
  const declared = source.statements.flatMap((statement) => {
    const { name: identifier } = statement as ts.DeclarationStatement;
    return (identifier && checker.getSymbolAtLocation(identifier)) ?? [];
  });
  const types = [...(module ? checker.getExportsOfModule(module) : []), ...declared].filter(
    (symbol) => resolveAlias(view, symbol)!.flags & ts.SymbolFlags.Type,
  );
  const found = resolveAlias(
    view,
    types.find((symbol) => symbol.name === name),
  );
  if (!found) {
    const names = [...new Set(types.map((symbol) => symbol.name))].join(', ');
    throw new Error(`${file}: it has no type named ${name}. ${names ? `Use one of: ${names}.` : 'It has no types.'}`);
  }
  if (found.declarations?.some((node) => (node as ts.InterfaceDeclaration).typeParameters)) {
    throw new TypeError(
      `${name}: it is generic. Declare an alias, as in "type Input = ${name}<string>", and name that.`,
    );
  }
  return found;
}
