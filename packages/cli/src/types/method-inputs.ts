import type ts from 'typescript';
import type { TypeView } from './compiler.js';
import { decoratorsOf, optionOf, textOf } from './read-decorators.js';

/** The classes that a tool's schema was reflected from. */
export interface Inputs {
  readonly dtos: readonly ts.Type[];
  /** Set if the schema has more than one DTO's fields: the arguments that a path or a single parameter decides. */
  readonly otherKeys?: readonly string[] | undefined;
}

const WHOLE = ['Body', 'Query', 'Param'];
const ROUTES = ['Controller', 'Get', 'Post', 'Put', 'Patch', 'Delete', 'All'];

export function inputsOfMethod(view: TypeView, method: ts.MethodDeclaration): Inputs {
  const parameters = method.parameters
    .filter((parameter) => parameter.name.getText() !== 'this')
    .map((parameter) => ({
      type: view.checker.getTypeAtLocation(parameter).getNonNullableType(),
      decorators: decoratorsOf(view, parameter).map(([name, { arguments: args }]) => ({
        name,
        key: textOf(view, optionOf(view, args[0], 'name')) ?? textOf(view, args[0]),
      })),
    }))
    .filter(({ type }) => type.getSymbol()?.name !== 'ToolContext');
  const routes = [method.parent, method]
    .flatMap((node) => decoratorsOf(view, node))
    .filter(([name]) => ROUTES.includes(name));
  const isRoute = routes.length > 0 && parameters.length > 1;
  // Beside a route's other parameters, one with no decorator is not an argument.
  const wholes = parameters.filter(({ decorators }) =>
    decorators.length === 0 ? !isRoute : decorators.every(({ name, key }) => WHOLE.includes(name) && !key),
  );
  const keys = [
    ...parameters.flatMap(({ decorators }) =>
      decorators.flatMap(({ name, key }) => (key && WHOLE.includes(name) ? key : [])),
    ),
    ...routes.flatMap(([, call]) => call.arguments[0]?.getText().match(/(?<=[:*])\w+/g) ?? []),
  ];
  return {
    dtos: wholes.map(({ type }) => type).filter((type) => isDto(view, type)),
    otherKeys: parameters.length > 1 || routes.length > 0 ? keys : undefined,
  };
}

function isDto({ ts, checker }: TypeView, type: ts.Type): boolean {
  const symbol = type.getSymbol();
  return Boolean(
    symbol && symbol.flags & ts.SymbolFlags.Class && !checker.getTypeOfSymbol(symbol).getProperty('~standard'),
  );
}
