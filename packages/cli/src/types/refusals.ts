import type ts from 'typescript';
import { builtInName, type TypeView } from './compiler.js';

const BUILT_IN_FIXES: [name: RegExp, fix: string][] = [
  [/Map$/, 'Use Record<string, T>'],
  [/Set$/, 'Use an array with @uniqueItems true'],
  [/^Promise/, 'Use the type that it resolves to'],
  [/^(String|Number|Boolean|Object)$/, 'Write its name in lower case'],
  [/(\d(Clamped)?Array|Buffer)$/, 'Use a string of base64'],
];

/** What to write in place of a type that has no JSON form, and for which the library would write junk. */
export function fixForType({ ts, checker }: TypeView, type: ts.Type): string | undefined {
  const { TypeFlags, ElementFlags } = ts;
  const byFlag: [flags: number, fix: string][] = [
    [TypeFlags.BigIntLike, 'Use a number, or a string with @pattern ^-?\\d+$'],
    [TypeFlags.ESSymbolLike | TypeFlags.StringMapping, 'Use a string'],
    [TypeFlags.VoidLike | TypeFlags.Never, 'Use a type that has a value'],
    [TypeFlags.InstantiableNonPrimitive, 'Declare an alias that gives the type arguments, and name that'],
  ];
  const fix = byFlag.find(([flags]) => type.flags & flags)?.[1];
  if (fix) return fix;
  if (type.flags & TypeFlags.Enum && !type.isLiteral()) return 'Give every member of the enum a constant value';
  if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection)) || checker.isArrayType(type)) return undefined;

  if (checker.isTupleType(type)) {
    const leading = (type as ts.TupleTypeReference).target.elementFlags.slice(0, -1);
    return leading.some((flags) => flags & ElementFlags.Variable) ? 'Put the rest element last' : undefined;
  }
  if (type.getCallSignatures().length + type.getConstructSignatures().length > 0) return 'Send data, not a function';
  const name = builtInName(type);
  if (name === 'Date') return undefined;
  if (name) return BUILT_IN_FIXES.find(([pattern]) => pattern.test(name))?.[1] ?? 'Use a string or a plain object';
  if (checker.isArrayLikeType(type)) return 'Use a plain array or tuple';
  const hasOtherKeys = checker.getIndexInfosOfType(type).some(({ keyType }) => !(keyType.flags & TypeFlags.String));
  return hasOtherKeys ? 'Use Record<string, T>, or list the keys' : undefined;
}

/**
 * The compiler's complaint about a type as written. It reads a broken type as `any`, which would take anything.
 * Members are left for their own turn, because one may be marked `@ignore`.
 */
export function faultIn({ ts, checker }: TypeView, program: ts.Program, node: ts.Node): string | undefined {
  const parts: ts.Node[] = [];
  const members: ts.Node[] = [];
  const collect = (part: ts.Node): void => {
    if (ts.isPropertySignature(part) || ts.isMethodSignature(part)) return void members.push(part);
    parts.push(part);
    ts.forEachChild(part, collect);
  };
  collect(node);
  const file = node.getSourceFile();
  const holds = ({ pos, end }: ts.Node, at = -1): boolean => pos <= at && at < end;
  const diagnostic = program
    .getSemanticDiagnostics(file)
    .find(({ start }) => holds(node, start) && !members.some((member) => holds(member, start)));
  // Its advice to install or list a package of types would not help, since none is loaded.
  if (diagnostic) return ts.flattenDiagnosticMessageText(diagnostic.messageText, ' ').replace(/ Do you need to .*/, '');

  const unresolved = parts
    .filter(
      (part) => ts.isTypeReferenceNode(part) || ts.isExpressionWithTypeArguments(part) || ts.isImportTypeNode(part),
    )
    .find((part) => isUnresolved(checker.getTypeAtLocation(part)));
  return unresolved && `Cannot resolve ${unresolved.getText()}.`;
}

export function isUnresolved(type: ts.Type): boolean {
  return ['error', 'unresolved'].includes((type as { intrinsicName?: string }).intrinsicName ?? '');
}
