import type ts from 'typescript';
import { builtInName, lineOf, membersOfUnion, type TypeView } from './compiler.js';
import { classIn, decoratorsOf, instanceOf, optionOf, textOf } from './read-decorators.js';

/** A property of a DTO, as its source declares it. */
export interface Field {
  /** The key in the JSON; missing when `@Expose` computes it. */
  readonly key: string | undefined;
  readonly place: string;
  readonly type: ts.Type;
  readonly hasQuestionMark: boolean;
  readonly mayBeUndefined: boolean;
  readonly hasInitialValue: boolean;
  /** Private, excluded, or a constant: it is not meant to be sent. */
  readonly isInternal: boolean;
  /** A declaration file shows neither decorators nor initial values. */
  readonly isCompiled: boolean;
  readonly decorators: ReadonlySet<string>;
  /** The class that `@Param` or `@Type` names. */
  readonly named: ts.Type | undefined;
  readonly discriminator: { readonly key: string; readonly classes: ReadonlyMap<unknown, ts.Type> } | undefined;
}

export function readFields(view: TypeView, owner: ts.Type): Field[] {
  const { ts, checker } = view;
  return checker.getPropertiesOfType(owner).flatMap((property) => {
    const declarations = declarationsOf(view, owner, property);
    const type = checker.getTypeOfSymbol(property);
    const isCode = declarations.some((node) => ts.isAccessor(node) || ts.isMethodDeclaration(node));
    if (isCode || type.getNonNullableType().getCallSignatures().length > 0) return [];
    return [describeField(view, owner, property, declarations)];
  });
}

/** Nearest first: a property that is declared again keeps the decorators and the initial value of its parent's. */
export function declarationsOf(view: TypeView, owner: ts.Type, property: ts.Symbol): ts.Declaration[] {
  const { ts, checker } = view;
  const own = property.declarations ?? [];
  const parents = own.flatMap(({ parent }) => {
    const type = ts.isClassDeclaration(parent) ? checker.getTypeAtLocation(parent) : undefined;
    return type?.isClassOrInterface() ? checker.getBaseTypes(type) : [];
  });
  const inherited = parents.flatMap((parent) => {
    const same = parent === owner ? undefined : parent.getProperty(property.name);
    return same && same !== property ? declarationsOf(view, parent, same) : [];
  });
  return [...own, ...inherited];
}

function describeField(view: TypeView, owner: ts.Type, property: ts.Symbol, declarations: ts.Declaration[]): Field {
  const { ts, checker } = view;
  const decorators = declarations.flatMap((node) => decoratorsOf(view, node));
  const argumentsOf = (wanted: string): readonly ts.Node[] =>
    decorators.find(([name]) => name === wanted)?.[1].arguments ?? [];
  const has = (wanted: string): boolean => decorators.some(([name]) => name === wanted);
  const nearest = declarations[0] ?? owner.getSymbol()?.declarations?.[0];
  const modifiers = nearest ? ts.getCombinedModifierFlags(nearest) : 0;
  const exposed = optionOf(view, argumentsOf('Expose')[0], 'name');
  const type = checker.getTypeOfSymbol(property);
  const hasInitialValue = declarations.some((node) => isInitialised(view, node, property.name));
  const named = classIn(view, optionOf(view, argumentsOf('Param')[0], 'type')) ?? classIn(view, argumentsOf('Type')[0]);
  const ownerDeclaration = owner.getSymbol()?.valueDeclaration;
  const excludesAll = ownerDeclaration && decoratorsOf(view, ownerDeclaration).some(([name]) => name === 'Exclude');
  const declaredBy = nearest && ts.findAncestor(nearest, ts.isClassLike)?.name?.text;
  return {
    key: exposed ? textOf(view, exposed) : property.name,
    place: `${nearest ? lineOf(nearest) : '?'} ${declaredBy ?? checker.typeToString(owner)}.${property.name}`,
    type,
    hasQuestionMark: Boolean(property.flags & ts.SymbolFlags.Optional),
    mayBeUndefined: membersOfUnion(type).some(
      ({ flags }) => flags & (ts.TypeFlags.Undefined | ts.TypeFlags.Any | ts.TypeFlags.Unknown),
    ),
    hasInitialValue,
    isInternal:
      /^(#|__@)/.test(property.name) ||
      Boolean(modifiers & ts.ModifierFlags.NonPublicAccessibilityModifier) ||
      Boolean(modifiers & ts.ModifierFlags.Readonly && hasInitialValue) ||
      has('Exclude') ||
      Boolean(excludesAll && !has('Expose')),
    isCompiled: nearest?.getSourceFile().isDeclarationFile ?? true,
    decorators: new Set(decorators.map(([name]) => name)),
    named: named && (builtInName(named) ?? 'Date') === 'Date' && !(named.flags & ts.TypeFlags.Any) ? named : undefined,
    discriminator: discriminatorOf(view, optionOf(view, argumentsOf('Type')[1], 'discriminator')),
  };
}

function isInitialised({ ts }: TypeView, declaration: ts.Declaration, name: string): boolean {
  const { initializer, parent } = declaration as ts.PropertyDeclaration;
  if (initializer) return initializer.getText() !== 'undefined';
  const assigns = (node: ts.Node): boolean | undefined =>
    (ts.isBinaryExpression(node) && node.left.getText() === `this.${name}`) || ts.forEachChild(node, assigns);
  return ts.isClassLike(parent) && parent.members.filter(ts.isConstructorDeclaration).some(assigns);
}

export function discriminatorOf(view: TypeView, options: ts.Node | undefined): Field['discriminator'] {
  if (!options) return undefined;
  const list = optionOf(view, options, 'subTypes');
  const classes = new Map<unknown, ts.Type>();
  for (const entry of list && view.ts.isArrayLiteralExpression(list) ? list.elements : []) {
    const type = instanceOf(view, optionOf(view, entry, 'value'));
    if (type) classes.set(textOf(view, optionOf(view, entry, 'name')), type);
  }
  return { key: textOf(view, optionOf(view, options, 'property')) ?? '', classes };
}
