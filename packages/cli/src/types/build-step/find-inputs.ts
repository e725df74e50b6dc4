import type ts from 'typescript';
import { resolveAlias, type TypeView } from '../compiler.js';
import { isOurs } from '../find-tools.js';
import { calleeOf, decoratorsOf } from '../read-decorators.js';

const ROUTES = ['Get', 'Post', 'Put', 'Patch', 'Delete', 'All', 'Head', 'Options', 'Search', 'RequestMapping'];
/** Nest's, and our `Param`. */
const ARGUMENTS = ['Body', 'Query', 'Param'];

/** Where the types are needed. Every other class is described only if one of these leads to it. */
export interface Inputs {
  /** Expressions and declarations of classes: tool classes, and what `inputSchema` or `schemaOf` is given. */
  readonly classes: ts.Node[];
  /** Every class, because its tools or routes may be inherited. */
  readonly owners: ts.ClassDeclaration[];
}

export function findInputs(view: TypeView, files: readonly ts.SourceFile[]): Inputs {
  const { ts } = view;
  const found: Inputs = { classes: [], owners: [] };
  const visit = (node: ts.Node): void => {
    if (ts.isClassDeclaration(node)) {
      found.owners.push(node);
      if (callsBehind(view, node).some((call) => isTool(view, call))) found.classes.push(node);
    } else if (ts.isPropertyAssignment(node) && node.name.getText() === 'inputSchema') {
      found.classes.push(node.initializer);
    } else if (ts.isCallExpression(node) && node.expression.getText().endsWith('schemaOf')) {
      found.classes.push(...node.arguments);
    }
    ts.forEachChild(node, visit);
  };
  files.forEach(visit);
  return found;
}

export function isToolOrRoute(view: TypeView, method: ts.MethodDeclaration): boolean {
  return callsBehind(view, method).some((call) => isTool(view, call) || ROUTES.includes(calleeOf(view, call)));
}

/** False for one that `@Req()`, `@CurrentUser()` or the like fills in. */
export function isArgument(view: TypeView, parameter: ts.ParameterDeclaration): boolean {
  const isDecorated = Boolean(view.ts.getDecorators(parameter)?.length);
  return !isDecorated || callsBehind(view, parameter).some((call) => ARGUMENTS.includes(calleeOf(view, call)));
}

const isTool = (view: TypeView, call: ts.CallExpression): boolean =>
  calleeOf(view, call) === 'Tool' && isOurs(view, call);

/** A node's decorators, and the calls inside those that the app composes itself, as with `applyDecorators`. */
function callsBehind(view: TypeView, node: ts.Node): ts.CallExpression[] {
  const { ts, checker } = view;
  const calls = new Set(decoratorsOf(view, node).map(([, call]) => call));
  const collect = (part: ts.Node): void => {
    if (ts.isCallExpression(part)) calls.add(part);
    ts.forEachChild(part, collect);
  };
  for (const { expression } of calls) {
    const declaration = resolveAlias(view, checker.getSymbolAtLocation(expression))?.valueDeclaration;
    const isOwn = declaration && !declaration.getSourceFile().isDeclarationFile;
    // A method's call is no decorator, and following it would lead through much of the app.
    if (isOwn && (ts.isFunctionDeclaration(declaration) || ts.isVariableDeclaration(declaration))) collect(declaration);
  }
  return [...calls];
}
