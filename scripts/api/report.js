import ts from 'typescript';
import { print } from './print.js';

const OPTIONS = { module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2022, types: [], noEmit: true };

const isOurs = (node) => /\/packages\/[^/]+\/dist\/esm\//.test(node.getSourceFile().fileName);
const isTopLevel = (node) =>
  ts.isSourceFile(ts.isVariableDeclaration(node) ? node.parent.parent.parent : (node.parent ?? node)) &&
  !ts.isSourceFile(node);
const ownDeclarations = (symbol) => (symbol.declarations ?? []).filter((node) => isOurs(node) && isTopLevel(node));
const resolve = (checker, symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
const importedFrom = (symbol) =>
  ts.findAncestor(symbol.declarations?.[0], ts.isImportDeclaration)?.moduleSpecifier.text;
const named = (original, local) => (original === local ? local : `${original} as ${local}`);

/** `export type { SomeClass }` promises the type and not the value. */
function isTypeOnly(checker, symbol) {
  for (let link = symbol; link?.flags & ts.SymbolFlags.Alias; link = checker.getImmediateAliasedSymbol(link)) {
    if (link.declarations.some(ts.isTypeOnlyImportOrExportDeclaration)) return true;
  }
  return false;
}

function exportsOf(program, { specifier, file }) {
  const checker = program.getTypeChecker();
  const source = program.getSourceFile(file);
  if (!source) throw new Error(`${specifier}: ${file} is missing. Run \`npm run build\`.`);
  return checker
    .getExportsOfModule(checker.getSymbolAtLocation(source))
    .map((symbol) => ({ name: symbol.name, target: resolve(checker, symbol), typeOnly: isTypeOnly(checker, symbol) }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Follows every name in the exports' declarations, and stops at what a public entry point or a library declares. */
function reach(checker, exported, homes) {
  const own = new Set(exported.map(({ target }) => target));
  const reached = new Set(own);
  const imports = new Set();
  const visit = (node) => {
    ts.forEachChild(node, visit);
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (!symbol) return;
    const target = resolve(checker, symbol);
    const isOwn = ownDeclarations(target).length > 0;
    const from = isOwn ? !own.has(target) && homes.get(target) : importedFrom(symbol);
    if (from) {
      const original = symbol.declarations[0].propertyName?.text ?? node.text;
      imports.add(`import { ${named(original, node.text)} } from '${from}';`);
    } else if (isOwn) reached.add(target);
  };
  // A Set's iterator also yields what is added on the way.
  for (const symbol of reached) ownDeclarations(symbol).forEach(visit);
  return { imports: [...imports], hidden: [...reached].filter((symbol) => !own.has(symbol)) };
}

function printExport(specifier, { name, target, typeOnly }) {
  const declarations = ownDeclarations(target);
  if (declarations.length === 0) {
    throw new Error(
      `${specifier}: cannot report ${name}, which no package here declares. Export a declaration of ours.`,
    );
  }
  const texts = declarations.map(print);
  const withoutValue = typeOnly && target.flags & ts.SymbolFlags.Value;
  if (name === target.name && !withoutValue) return texts.map((text) => `export ${text}`).join('\n');
  return [...texts, `export ${withoutValue ? 'type ' : ''}{ ${named(target.name, name)} };`].join('\n');
}

/** The report of each entry point, by its specifier. All come from one program, which is what keeps this quick. */
export function reports(entries) {
  const program = ts.createProgram(
    entries.map(({ file }) => file),
    OPTIONS,
  );
  const checker = program.getTypeChecker();
  const modules = entries.map((entry) => ({ ...entry, exported: exportsOf(program, entry) }));
  const homes = new Map();
  for (const { specifier, file, exported } of modules) {
    const folder = program.getSourceFile(file).fileName.replace(/[^/]+$/, '');
    for (const { target } of exported) {
      const declaredHere = ownDeclarations(target).some((node) => node.getSourceFile().fileName.startsWith(folder));
      if (declaredHere || !homes.has(target)) homes.set(target, specifier);
    }
  }
  return new Map(
    modules.map(({ specifier, exported }) => {
      const { imports, hidden } = reach(checker, exported, homes);
      const blocks = [
        `// The public API of ${specifier}. \`npm run api\` writes this file.`,
        imports.sort().join('\n'),
        ...exported.map((entry) => printExport(specifier, entry)),
        hidden.length > 0 && '// Reachable from the above, and exported by no public entry point:',
        ...hidden.map((symbol) => ownDeclarations(symbol).map(print).join('\n')).sort(),
      ];
      return [specifier, `${blocks.filter(Boolean).join('\n\n')}\n`];
    }),
  );
}
