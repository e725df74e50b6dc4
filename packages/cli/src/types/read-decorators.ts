import type ts from 'typescript';
import { resolveAlias, type TypeView } from './compiler.js';

/** A node's decorator calls, by the name under which each was exported. */
export function decoratorsOf(view: TypeView, node: ts.Node): [name: string, call: ts.CallExpression][] {
  const { ts } = view;
  const decorators = (ts.canHaveDecorators(node) && ts.getDecorators(node)) || [];
  const calls = decorators.map(({ expression }) => expression).filter(ts.isCallExpression);
  return calls.map((call) => [calleeOf(view, call), call]);
}

export function calleeOf(view: TypeView, { expression }: ts.CallExpression): string {
  const { ts, checker } = view;
  const local = checker.getSymbolAtLocation(expression);
  const resolved = resolveAlias(view, local);
  if (resolved?.declarations?.length) return resolved.name;
  const imported = local?.declarations?.find(ts.isImportSpecifier);
  return (
    imported?.propertyName ?? (ts.isPropertyAccessExpression(expression) ? expression.name : expression)
  ).getText();
}

/** The expression of one option, also when the options are a constant or are spread. */
export function optionOf(view: TypeView, options: ts.Node | undefined, key: string): ts.Node | undefined {
  const property = options && view.checker.getTypeAtLocation(options).getProperty(key);
  const declaration = property?.valueDeclaration ?? property?.declarations?.[0];
  return declaration && view.ts.isPropertyAssignment(declaration) ? declaration.initializer : declaration;
}

/** The text that an expression always has. */
export function textOf(view: TypeView, node: ts.Node | undefined, depth = 0): string | undefined {
  if (!node || depth > 8) return undefined;
  const { ts, checker } = view;
  const type = checker.getTypeAtLocation(node);
  if (type.isStringLiteral()) return type.value;
  const symbol = ts.isShorthandPropertyAssignment(node)
    ? checker.getShorthandAssignmentValueSymbol(node)
    : checker.getSymbolAtLocation(node);
  const declaration = resolveAlias(view, symbol)?.valueDeclaration as ts.VariableDeclaration | undefined;
  return textOf(view, declaration?.initializer, depth + 1);
}

/** The instance type of the class that an expression names. */
export function instanceOf({ checker }: TypeView, node: ts.Node | undefined): ts.Type | undefined {
  return node && checker.getTypeAtLocation(node).getConstructSignatures()[0]?.getReturnType();
}

/** The class in `Line`, `[Line]` or `() => [Line]`. */
export function classIn(view: TypeView, node: ts.Node | undefined): ts.Type | undefined {
  if (node && view.ts.isArrowFunction(node)) return classIn(view, node.body);
  if (node && view.ts.isArrayLiteralExpression(node)) return classIn(view, node.elements[0]);
  return instanceOf(view, node);
}
