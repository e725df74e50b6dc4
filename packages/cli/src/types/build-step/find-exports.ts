import type ts from 'typescript';
import { resolveAlias, type TypeView } from '../compiler.js';

/** How a class can be imported: from a source file of the app, or from a package. */
export type Import = { readonly name: string } & ({ readonly file: string } | { readonly package: string });

/** What the app's own files export as values. */
export function findExports(view: TypeView, files: readonly ts.SourceFile[]): Map<ts.Symbol, Import> {
  const { ts, checker } = view;
  const found = new Map<ts.Symbol, Import>();
  for (const file of files) {
    const module = checker.getSymbolAtLocation(file);
    for (const exported of module ? checker.getExportsOfModule(module) : []) {
      const symbol = resolveAlias(view, exported)!;
      // A barrel would load more than the class needs, and cannot export what the class's own file does not.
      const isOwn = symbol.valueDeclaration?.getSourceFile() === file;
      const isTypeOnly = exported.declarations?.some(ts.isTypeOnlyImportOrExportDeclaration);
      if (isOwn && !isTypeOnly && !found.has(symbol)) found.set(symbol, { file: file.fileName, name: exported.name });
    }
  }
  return found;
}

/** The import of a package's class, where a parameter's type names it. tsc would load the package there too. */
export function packageImportOf({ ts, checker }: TypeView, node: ts.TypeNode | undefined): Import | undefined {
  if (node && ts.isArrayTypeNode(node)) return packageImportOf({ ts, checker }, node.elementType);
  const local = node && ts.isTypeReferenceNode(node) ? checker.getSymbolAtLocation(node.typeName) : undefined;
  const specifier = local?.declarations?.find(ts.isImportSpecifier);
  if (!specifier || ts.isTypeOnlyImportDeclaration(specifier)) return undefined;
  const from = (specifier.parent.parent.parent.moduleSpecifier as ts.StringLiteral).text;
  return from.startsWith('.') ? undefined : { package: from, name: (specifier.propertyName ?? specifier.name).text };
}
