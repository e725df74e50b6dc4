import ts from 'typescript';

const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });

/** A private constructor stays, because it forbids `new`. */
const isPrivate = (member) =>
  !ts.isConstructorDeclaration(member) &&
  (ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Private ||
    (member.name && ts.isPrivateIdentifier(member.name)));

/** Private members make a class nominal whatever their names are, so one marker stands for them all. */
function withoutPrivateNames(node) {
  if (!ts.isClassDeclaration(node) || !node.members.some(isPrivate)) return node;
  const members = [ts.factory.createPropertyDeclaration([], '#private'), ...node.members.filter((m) => !isPrivate(m))];
  return ts.factory.updateClassDeclaration(
    node,
    node.modifiers,
    node.name,
    node.typeParameters,
    node.heritageClauses,
    members,
  );
}

/** A declaration as a user sees it, without what a comment or a move between files would change. */
export function print(declaration) {
  const withoutPaths = (context) => {
    const visit = (node) =>
      ts.isImportTypeNode(node) && node.qualifier && /^(\.|@countersign\/)/.test(node.argument.literal.text)
        ? (node.isTypeOf ? ts.factory.createTypeQueryNode : ts.factory.createTypeReferenceNode)(
            node.qualifier,
            ts.visitNodes(node.typeArguments, visit),
          )
        : ts.visitEachChild(node, visit, context);
    return visit;
  };
  const [node] = ts.transform(withoutPrivateNames(declaration), [withoutPaths]).transformed;
  const text = printer.printNode(ts.EmitHint.Unspecified, node, declaration.getSourceFile());
  if (!ts.isVariableDeclaration(declaration)) return text.replace(/^(export )?(default )?(declare )?/, '');
  return `${declaration.parent.flags & ts.NodeFlags.Const ? 'const' : 'let'} ${text};`;
}
