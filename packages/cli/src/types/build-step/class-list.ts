import { relative, sep } from 'node:path';
import type { Mention, WrittenClass } from '@countersign/decorators/internal';
import type ts from 'typescript';
import type { Import } from './find-exports.js';

/** A class of the output, while it is being described. */
export interface ListedClass {
  readonly key: string;
  readonly symbol: ts.Symbol;
  /** False for a package's class, whose decorators cannot be seen. */
  readonly isOwn: boolean;
  readonly mentions: Mention[];
  from: Import | undefined;
  written: Omit<WrittenClass, 'imported' | 'mentions'>;
}

/** The classes that the output names, each under a key that is the same on every machine. */
export class ClassList {
  readonly #classes = new Map<ts.Symbol, ListedClass>();
  readonly #keys = new Set<string>();
  /** Those whose fields are wanted. It grows while it is walked. */
  readonly inputs = new Set<ListedClass>();

  constructor(
    private readonly folder: string,
    private readonly ownFiles: ReadonlySet<ts.SourceFile>,
    private readonly exports: ReadonlyMap<ts.Symbol, Import>,
  ) {}

  add(symbol: ts.Symbol): ListedClass {
    const known = this.#classes.get(symbol);
    if (known) return known;
    const declaration = symbol.valueDeclaration as ts.NamedDeclaration;
    const file = declaration.getSourceFile();
    const isOwn = this.ownFiles.has(file);
    // Where a package is installed depends on the package manager.
    const path = isOwn ? relative(this.folder, file.fileName).replaceAll(sep, '/') : 'package';
    const name = declaration.name?.getText() ?? 'default';
    let key = `${path}#${name}`;
    for (let count = 2; this.#keys.has(key); count += 1) key = `${path}(${count})#${name}`;
    const listed = { key, symbol, isOwn, mentions: [], from: this.exports.get(symbol), written: {} };
    this.#keys.add(key);
    this.#classes.set(symbol, listed);
    return listed;
  }

  addInput(symbol: ts.Symbol): ListedClass {
    const listed = this.add(symbol);
    if (listed.isOwn) this.inputs.add(listed);
    return listed;
  }

  sorted(): ListedClass[] {
    return [...this.#classes.values()].sort((one, other) => (one.key < other.key ? -1 : 1));
  }
}
