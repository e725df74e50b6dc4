import { snakeCase } from '@countersign/core/internal';
import type ts from 'typescript';
import { lineOf, resolveAlias, type TypeView } from './compiler.js';
import { calleeOf, decoratorsOf, instanceOf, optionOf, textOf } from './read-decorators.js';

/** A `@Tool` in the source. */
export interface DeclaredTool {
  /** Missing when it is computed at run time. */
  readonly name: string | undefined;
  readonly description: string | undefined;
  readonly place: string;
  readonly isClass: boolean;
  /** The class that the schema was reflected from, if it was. */
  readonly input: ts.Type | undefined;
}

type Site = ts.ClassDeclaration | ts.MethodDeclaration;

export function findTools(view: TypeView, files: readonly ts.SourceFile[]): DeclaredTool[] {
  const { ts } = view;
  const found: DeclaredTool[] = [];
  const visit = (node: ts.Node): void => {
    if (ts.isClassDeclaration(node) || ts.isMethodDeclaration(node)) {
      const tool = decoratorsOf(view, node).find(([name, call]) => name === 'Tool' && isOurs(view, call));
      if (tool) found.push(describeTool(view, node, tool[1].arguments[0]));
    }
    ts.forEachChild(node, visit);
  };
  files.filter((file) => !file.isDeclarationFile && file.text.includes('@')).forEach(visit);
  return found;
}

/** Other libraries have a `@Tool` too. */
export function isOurs(view: TypeView, { expression }: ts.CallExpression): boolean {
  const declaration = resolveAlias(view, view.checker.getSymbolAtLocation(expression))?.declarations?.[0];
  return declaration
    ? declaration.getSourceFile().text.includes('ToolDecoratorOptions')
    : expression.getSourceFile().text.includes('@countersign/');
}

function describeTool(view: TypeView, site: Site, options: ts.Node | undefined): DeclaredTool {
  const isClass = view.ts.isClassDeclaration(site);
  const codeName = (site.name as ts.Identifier | undefined)?.text ?? '';
  const owner = isClass ? '' : `${(site.parent as ts.ClassDeclaration).name?.text ?? 'class'}.`;
  const name = optionOf(view, options, 'name');
  return {
    name: name ? textOf(view, name) : snakeCase(codeName),
    description: textOf(view, optionOf(view, options, 'description')),
    place: `${lineOf(site)} ${owner}${codeName}`,
    isClass,
    input: isClass ? view.checker.getTypeAtLocation(site) : dtoOf(view, site, optionOf(view, options, 'inputSchema')),
  };
}

function dtoOf(view: TypeView, method: ts.MethodDeclaration, given: ts.Node | undefined): ts.Type | undefined {
  const { ts, checker } = view;
  if (given) {
    const source = ts.isCallExpression(given) && calleeOf(view, given) === 'schemaOf' ? given.arguments[0] : given;
    return source && !checker.getTypeAtLocation(source).getProperty('~standard') ? instanceOf(view, source) : undefined;
  }
  const input = method.parameters
    .filter((parameter) => parameter.name.getText() !== 'this')
    .map((parameter) => checker.getTypeAtLocation(parameter).getNonNullableType())
    .find((type) => type.getSymbol()?.name !== 'ToolContext');
  const symbol = input?.getSymbol();
  if (!symbol || !(symbol.flags & ts.SymbolFlags.Class)) return undefined;
  return checker.getTypeOfSymbol(symbol).getProperty('~standard') ? undefined : input;
}
