import type ts from 'typescript';
import { resolveAlias, type TypeView } from '../compiler.js';

/**
 * The files that an entry can load as it runs. The output imports each class that has tools, so it must pass over a
 * file that is only read for a type: that may be another program, which starts when it is imported.
 */
export function loadedFiles(view: TypeView, entry: ts.SourceFile): Set<ts.SourceFile> {
  const { ts, checker } = view;
  const loaded = new Set([entry]);
  const visit = (node: ts.Node): void => {
    const path = pathLoadedBy(view, node);
    const file = path && checker.getSymbolAtLocation(path)?.declarations?.find(ts.isSourceFile);
    if (file && !file.isDeclarationFile) loaded.add(file);
    ts.forEachChild(node, visit);
  };
  for (const file of loaded) visit(file);
  return loaded;
}

function pathLoadedBy(view: TypeView, node: ts.Node): ts.Expression | undefined {
  const { ts, checker } = view;
  const isValue = (name: ts.ImportSpecifier | ts.ExportSpecifier): boolean =>
    !name.isTypeOnly && Boolean(resolveAlias(view, checker.getSymbolAtLocation(name.name))?.valueDeclaration);
  if (ts.isImportDeclaration(node)) {
    const { isTypeOnly, name, namedBindings: names } = node.importClause ?? {};
    const hasOnlyTypes = !name && names && ts.isNamedImports(names) && !names.elements.some(isValue);
    return isTypeOnly || hasOnlyTypes ? undefined : node.moduleSpecifier;
  }
  if (ts.isExportDeclaration(node)) {
    const { isTypeOnly, exportClause: names } = node;
    const hasOnlyTypes = names && ts.isNamedExports(names) && !names.elements.some(isValue);
    return isTypeOnly || hasOnlyTypes ? undefined : node.moduleSpecifier;
  }
  if (ts.isExternalModuleReference(node)) return node.expression;
  return ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword
    ? node.arguments[0]
    : undefined;
}
