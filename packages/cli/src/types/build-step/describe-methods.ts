import { setOwn } from '@countersign/core/internal';
import type { WrittenParameter } from '@countersign/decorators/internal';
import type ts from 'typescript';
import type { ListedClass } from './class-list.js';
import { describeValue } from './describe-value.js';
import type { Description } from './description.js';
import { packageImportOf } from './find-exports.js';
import { isArgument, isToolOrRoute } from './find-inputs.js';

/** Writes down the parameters of a class's tools and routes. It lists inherited ones, whose class may not be exported. */
export function describeMethods(description: Description, node: ts.ClassDeclaration): void {
  const { ts, checker, classes } = description;
  const type = checker.getTypeAtLocation(node);
  const methods = checker
    .getPropertiesOfType(type)
    .flatMap(({ name, declarations = [] }) =>
      declarations.filter(ts.isMethodDeclaration).map((method) => ({ name, method })),
    )
    .filter(({ name, method }) => !name.startsWith('__@') && isToolOrRoute(description, method));
  if (methods.length === 0) return;

  const listed = classes.add(type.getSymbol()!);
  const written = {};
  for (const { name, method } of methods) {
    const parameters = method.parameters
      .filter((parameter) => parameter.name.getText() !== 'this')
      .map((parameter, index) => describeParameter(description, listed, name, parameter, index));
    setOwn(written, name, parameters);
  }
  listed.written = { ...listed.written, methods: written };
}

function describeParameter(
  description: Description,
  owner: ListedClass,
  member: string,
  parameter: ts.ParameterDeclaration,
  index: number,
): WrittenParameter {
  const { ts, checker, classes } = description;
  const named = ts.isIdentifier(parameter.name) ? { name: parameter.name.text } : {};
  const type = checker.getTypeAtLocation(parameter).getNonNullableType();
  const declared = type.getSymbol();
  if (isContext(type)) return { ...named, isContext: true };
  if (!isArgument(description, parameter)) return named;
  if (parameter.dotDotDotToken) return { ...named, fault: 'it is a rest parameter. Take one array.' };

  const method = parameter.parent as ts.MethodDeclaration;
  const symbol = checker.getSignatureFromDeclaration(method)!.parameters[index]!;
  const value = describeValue(description, symbol, (found) => {
    const listed = classes.addInput(found);
    if (found === declared) listed.mentions.push({ owner: owner.key, member, by: 'parameter', index });
    const isFromTypings = found.valueDeclaration!.getSourceFile().fileName.includes('/@types/');
    if (!listed.isOwn && !isFromTypings) listed.from ??= packageImportOf(description, parameter.type);
    return listed.key;
  });
  if (value.fault) description.warn(parameter, `${member}(${parameter.name.getText()})`, value.fault);
  return { ...named, ...value, ...(parameter.initializer && { optional: true }) };
}

function isContext(type: ts.Type): boolean {
  const parents = type.isIntersection() ? type.types : (type.getBaseTypes() ?? []);
  return type.getSymbol()?.name === 'ToolContext' || parents.some(isContext);
}
