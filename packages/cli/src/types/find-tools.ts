import { snakeCase } from '@countersign/core/internal';
import type ts from 'typescript';
import { lineOf, resolveAlias, type TypeView } from './compiler.js';
import { inputsOfMethod, type Inputs } from './method-inputs.js';
import { calleeOf, decoratorsOf, instanceOf, optionOf, textOf } from './read-decorators.js';

/** A `@Tool` in the source. */
export interface DeclaredTool {
  /** Missing when it is computed at run time. */
  readonly name: string | undefined;
  readonly description: string | undefined;
  readonly place: string;
  readonly isClass: boolean;
  readonly inputs: Inputs;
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
    inputs: isClass
      ? { dtos: [view.checker.getTypeAtLocation(site)] }
      : inputsOf(view, site, optionOf(view, options, 'inputSchema')),
  };
}

function inputsOf(view: TypeView, method: ts.MethodDeclaration, given: ts.Node | undefined): Inputs {
  const { ts, checker } = view;
  const inputs = inputsOfMethod(view, method);
  if (!given) return inputs;
  const source = ts.isCallExpression(given) && calleeOf(view, given) === 'schemaOf' ? given.arguments[0] : given;
  const dto = source && !checker.getTypeAtLocation(source).getProperty('~standard') && instanceOf(view, source);
  return { ...inputs, dtos: dto ? [dto] : [] };
}
