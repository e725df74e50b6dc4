import { setOwn } from '@countersign/core/internal';
import type { Mention, WrittenField } from '@countersign/decorators/internal';
import type ts from 'typescript';
import { builtInName, resolveAlias, type TypeView } from '../compiler.js';
import { calleeOf, classIn, decoratorsOf, instanceOf, optionOf } from '../read-decorators.js';
import { declarationsOf, discriminatorOf } from '../read-fields.js';
import type { ListedClass } from './class-list.js';
import type { Description } from './description.js';
import { describeValue, type KeyOf } from './describe-value.js';

const MAPPED_TYPES = ['PartialType', 'PickType', 'OmitType', 'IntersectionType'];

type Decorators = ReturnType<typeof decoratorsOf>;

/** Writes down a class's fields, those of its parents and of mapped types included, as the compiler resolves them. */
export function describeFields(description: Description, listed: ListedClass): void {
  const { ts, checker } = description;
  const owner = instanceTypeOf(description, listed.symbol);
  const hasUnknownParent = !isTransparent(description, listed.symbol);
  const fields: Record<string, WrittenField> = {};
  for (const property of checker.getPropertiesOfType(owner)) {
    if (/^(#|__[@#])/.test(property.name)) continue;
    const declarations = declarationsOf(description, owner, property);
    const decorators = declarations.flatMap((node) => decoratorsOf(description, node));
    const isCode = property.flags & ts.SymbolFlags.Method || declarations.some(ts.isAccessor);
    if (isCode && decorators.length === 0) continue;

    const isSeen = (node: ts.Node): boolean => !hasUnknownParent || node.parent === listed.symbol.valueDeclaration;
    const isValidated = declarations
      .filter(isSeen)
      .some((node) => decoratorsOf(description, node).some((decorator) => isValidator(description, decorator)));
    // A field with no decorator is no argument, and its class may be a service that leads to the whole app.
    const isFollowed = decorators.length > 0 || declarations.some((node) => node.getSourceFile().isDeclarationFile);
    const keyOf: KeyOf = (symbol, refuse) =>
      isFollowed ? description.classes.addInput(symbol).key : refuse('it had no decorator. Run the command again.');
    const value = property.flags & ts.SymbolFlags.Method ? {} : describeValue(description, property, keyOf);
    const { fault, ...sound } = value;
    setOwn(fields, property.name, { ...(isFollowed ? value : sound), ...(isValidated && { validated: true }) });

    // With a transform, the type is not that of what is sent.
    if (fault && isValidated && !decorators.some(([name]) => name === 'Transform')) {
      description.warn(declarations[0]!, property.name, fault);
    }
    noteMentions(description, listed, property, declarations[0], decorators);
  }
  listed.written = { ...listed.written, fields, ...(hasUnknownParent && { hasUnknownParent }) };
}

/** Of a class, or of a constant such as `const UpdateDto = PartialType(CreateDto)`. */
function instanceTypeOf({ ts, checker }: TypeView, symbol: ts.Symbol): ts.Type {
  if (symbol.flags & ts.SymbolFlags.Class) return checker.getDeclaredTypeOfSymbol(symbol);
  return checker.getTypeOfSymbol(symbol).getConstructSignatures()[0]!.getReturnType();
}

function isValidator(view: TypeView, [name, { expression }]: Decorators[number]): boolean {
  const file = resolveAlias(view, view.checker.getSymbolAtLocation(expression))?.declarations?.[0]?.getSourceFile();
  if (!file) return false;
  return name === 'Param'
    ? file.text.includes('ParameterOptions')
    : file.fileName.includes('/node_modules/class-validator/');
}

/** True when the source shows every field that a class inherits. A mixin or a cast may hide some. */
function isTransparent(view: TypeView, symbol: ts.Symbol | undefined, depth = 0): boolean {
  const { ts, checker } = view;
  const declaration = symbol?.valueDeclaration;
  if (!declaration || declaration.getSourceFile().isDeclarationFile || depth > 50) return false;
  const shows = (node: ts.Expression): boolean => {
    if (!ts.isCallExpression(node)) {
      return isTransparent(view, resolveAlias(view, checker.getSymbolAtLocation(node)), depth + 1);
    }
    const name = calleeOf(view, node);
    const parents = name === 'IntersectionType' ? node.arguments : node.arguments.slice(0, 1);
    return MAPPED_TYPES.includes(name) && isTypedExactly(view, node) && parents.every(shows);
  };
  if (ts.isVariableDeclaration(declaration)) return Boolean(declaration.initializer && shows(declaration.initializer));
  if (!ts.isClassLike(declaration)) return false;
  const [parent] =
    declaration.heritageClauses?.find(({ token }) => token === ts.SyntaxKind.ExtendsKeyword)?.types ?? [];
  // A parent whose package is not installed has the type any, and no members.
  const hasBase = checker.getBaseTypes(checker.getDeclaredTypeOfSymbol(symbol) as ts.InterfaceType).some(isKnown);
  return !parent || (hasBase && shows(parent.expression));

  function isKnown({ flags }: ts.Type): boolean {
    return !(flags & ts.TypeFlags.Any);
  }
}

/** A mapped type's declared type loses private fields, and goes by the type of a list of keys, not by its value. */
function isTypedExactly(view: TypeView, call: ts.CallExpression): boolean {
  const { ts, checker } = view;
  const isPublic = ({ valueDeclaration: node }: ts.Symbol): boolean =>
    !node || !(ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier);
  const isExact = (node: ts.Expression): boolean => {
    if (ts.isArrayLiteralExpression(node))
      return node.elements.every((key) => checker.getTypeAtLocation(key).isStringLiteral());
    const type = checker.getTypeAtLocation(node);
    return !checker.isArrayType(type) && (instanceOf(view, node)?.getProperties() ?? []).every(isPublic);
  };
  return !checker.getTypeAtLocation(call).isIntersection() && call.arguments.every(isExact);
}

/** The classes that a field's decorators or its reflected type hold at run time. */
function noteMentions(
  description: Description,
  { key: owner }: ListedClass,
  property: ts.Symbol,
  nearest: ts.Node | undefined,
  decorators: Decorators,
): void {
  const { ts, checker, classes } = description;
  const member = property.name;
  const note = (type: ts.Type | undefined, mention: Mention): void => {
    const symbol = type && builtInName(type) === undefined ? type.getSymbol() : undefined;
    if (symbol && symbol.flags & ts.SymbolFlags.Class) classes.addInput(symbol).mentions.push(mention);
  };
  const argumentsOf = (wanted: string): readonly ts.Node[] =>
    decorators.find(([name]) => name === wanted)?.[1].arguments ?? [];
  const [type, options] = argumentsOf('Type');
  note(classIn(description, optionOf(description, argumentsOf('Param')[0], 'type')), { owner, member, by: 'Param' });
  note(classIn(description, type), { owner, member, by: 'Type' });
  for (const [name, subType] of discriminatorOf(description, optionOf(description, options, 'discriminator'))
    ?.classes ?? []) {
    if (typeof name === 'string') note(subType, { owner, member, by: 'subType', name });
  }
  // Without a decorator of its own, a field has the type that was recorded for its parent's.
  const written = nearest && decoratorsOf(description, nearest).length > 0 && (nearest as ts.PropertyDeclaration).type;
  if (written) note(checker.getTypeAtLocation(written), { owner, member, by: 'field' });
}
