import { setOwn, throwMissingPeer } from '@countersign/core/internal';
import type ts from 'typescript';
import { builtInName, membersOfUnion, resolveAlias, type Compiler, type TypeView } from './compiler.js';
import { readTags, type Tags } from './jsdoc-tags.js';
import { faultIn, fixForType, isUnresolved } from './refusals.js';

export type Definition = Record<string, unknown>;

/** The methods of the library's generator that we replace or call. All but the first are private in its typings. */
interface Generator {
  getSchemaForSymbol(name: string): Definition;
  getTypeDefinition(type: ts.Type, ...rest: unknown[]): Definition;
  getClassDefinition(type: ts.Type, definition: Definition): Definition;
  getIntersectionDefinition(type: ts.Type, definition: Definition): Definition;
  parseCommentsIntoDefinition(symbol: ts.Symbol | undefined, definition: Definition): void;
}

export interface Library {
  readonly ts: Compiler;
  readonly JsonSchemaGenerator: new (...args: unknown[]) => Generator;
  getDefaultArgs(): object;
}

const REPLACED = [
  'getTypeDefinition',
  'getClassDefinition',
  'getIntersectionDefinition',
  'parseCommentsIntoDefinition',
];
const MAX_DEPTH = 100;

/** What to describe: a named type, or the type of a field or a parameter. */
export interface Subject {
  readonly symbol: ts.Symbol;
  readonly type: ts.Type;
  /** Throws. `trail` holds the members that lead from the subject to the fault. */
  refuse(message: string, trail: readonly ts.Symbol[]): never;
  /** A schema to use in place of the library's. */
  replace?(type: ts.Type, describe: (inner: ts.Type) => Definition, refuse: Refuse): Definition | undefined;
}

export type Refuse = (message: string) => never;

export async function loadLibrary(feature: string): Promise<Library> {
  const loaded = await import('typescript-json-schema').catch(
    throwMissingPeer(feature, '--save-dev typescript-json-schema'),
  );
  const library = (loaded.default ?? loaded) as unknown as Library;
  // If the comment reader had another name, the library's would run, and with it any `require` in a tag.
  if (!REPLACED.every((method) => method in library.JsonSchemaGenerator.prototype)) {
    throw new Error(`${feature} does not know this version of typescript-json-schema. Install version 0.68.`);
  }
  return library;
}

/** The library's draft 7 schema for a type, with what it gets wrong mended or refused. */
export function generateSchema(library: Library, program: ts.Program, subject: Subject): Definition {
  const { ts, JsonSchemaGenerator } = library;
  const checker = program.getTypeChecker();
  const view: TypeView = { ts, checker };
  const trail: ts.Symbol[] = [];
  let depth = 0;

  const refuse: Refuse = (message) => subject.refuse(message, trail);
  const tagsOf = (symbol: ts.Symbol): Tags => readTags(symbol.getJsDocTags(checker), refuse);

  function requireSound(symbol: ts.Symbol | undefined): void {
    for (const declaration of symbol?.declarations ?? []) {
      const { type, heritageClauses = [] } = declaration as { type?: ts.Node; heritageClauses?: ts.Node[] };
      if (program.isSourceFileDefaultLibrary(declaration.getSourceFile())) continue;
      for (const node of type ? [type] : heritageClauses) {
        const fault = faultIn(view, program, node);
        if (fault) refuse(`${fault} Correct the type or its import. Global types of Node and the DOM are not loaded.`);
      }
    }
  }

  /** A base that does not resolve leaves a type without its members, and with no other sign. */
  function requireSoundBases(type: ts.Type): void {
    const declared = (type as ts.TypeReference).target ?? type;
    const bases = declared.isClassOrInterface() ? checker.getBaseTypes(declared) : [];
    for (const base of type.isIntersection() ? type.types : bases) {
      [base.aliasSymbol, base.getSymbol()].forEach(requireSound);
      requireSoundBases(base);
    }
  }

  /** The alias that a member's type is written as. The checker forgets an alias of a primitive, and its JSDoc. */
  function aliasOf(member: ts.Symbol): ts.Symbol | undefined {
    const node = (member.declarations?.[0] as ts.PropertySignature | undefined)?.type;
    if (!node || !ts.isTypeReferenceNode(node)) return undefined;
    const symbol = resolveAlias(view, checker.getSymbolAtLocation(node.typeName));
    return symbol && symbol.flags & ts.SymbolFlags.TypeAlias ? symbol : undefined;
  }

  class MendedGenerator extends JsonSchemaGenerator {
    override getTypeDefinition(type: ts.Type, ...rest: unknown[]): Definition {
      const isInUnion = rest[6] === true;
      if (isInUnion && type.flags & ts.TypeFlags.VoidLike) return { type: 'undefined' };
      if (depth > MAX_DEPTH)
        refuse('this type expands for ever. Make it refer to itself with the same type arguments.');
      const unbranded = type.isIntersection() && type.types.find((part) => isScalar(ts, part));
      if (unbranded) return this.getTypeDefinition(unbranded, ...rest);
      const replaced = subject.replace?.(type, (inner) => this.getTypeDefinition(inner), refuse);
      if (replaced) return replaced;

      requireSound(type.aliasSymbol);
      if (type.flags & ts.TypeFlags.Object) requireSound(type.getSymbol());
      if (isUnresolved(type)) refuse('its type cannot be resolved. Correct the type or its import.');
      const fix = fixForType(view, type);
      if (fix) {
        refuse(`JSON cannot carry ${checker.typeToString(type)}. ${fix}${trail.length ? ', or mark it @ignore' : ''}.`);
      }
      if (type.flags & ts.TypeFlags.TemplateLiteral) return templateSchema(ts, type as ts.TemplateLiteralType);
      depth += 1;
      const definition = super.getTypeDefinition(type, ...rest);
      depth -= 1;
      return definition;
    }

    override parseCommentsIntoDefinition(symbol: ts.Symbol | undefined, definition: Definition): void {
      const file = symbol?.declarations?.[0]?.getSourceFile();
      if (!symbol || (file && program.isSourceFileDefaultLibrary(file))) return;
      const description = ts.displayPartsToString(symbol.getDocumentationComment(checker)).replaceAll('\r\n', '\n');
      Object.assign(definition, description.trim() && { description: description.trim() }, tagsOf(symbol).own);
    }

    // The library reads an object from its syntax, and so loses what a mapped or generic type holds.
    override getClassDefinition(type: ts.Type, definition: Definition): Definition {
      requireSoundBases(type);
      const properties = {};
      const required: string[] = [];
      for (const member of checker.getPropertiesOfType(type)) {
        trail.push(member);
        const memberType = checker.getTypeOfSymbol(member);
        const options = membersOfUnion(memberType);
        const present = options.filter(({ flags }) => !(flags & ts.TypeFlags.VoidLike));
        if (present.length > 0 && !tagsOf(member).isIgnored) {
          setOwn(properties, member.name, this.describeMember(member, memberType));
          if (!(member.flags & ts.SymbolFlags.Optional) && present.length === options.length)
            required.push(member.name);
        }
        trail.pop();
      }
      const values = type.getStringIndexType();
      const isOpen = values && !(values.flags & ts.TypeFlags.Never);
      return Object.assign(definition, {
        type: 'object',
        ...((!isOpen || Object.keys(properties).length > 0) && { properties }),
        ...(required.length > 0 && { required }),
        additionalProperties: isOpen ? this.getTypeDefinition(values) : false,
      });
    }

    override getIntersectionDefinition(type: ts.Type, definition: Definition): Definition {
      return this.getClassDefinition(type, definition);
    }

    // Tags go on last: given first, the library lets them stand in for the type, or overwrites them.
    describeMember(member: ts.Symbol, type: ts.Type): Definition {
      if (/^(#|__[@#])/.test(member.name)) refuse('its key is not text. Remove it, or mark it @ignore.');
      const sources = [aliasOf(member) ?? [], member].flat();
      sources.forEach(requireSound);
      const definition = { ...this.getTypeDefinition(type) };
      const isNullable = [definition.type].flat().includes('null');
      for (const source of sources) {
        this.parseCommentsIntoDefinition(source, definition);
        const { items } = tagsOf(source);
        if (Object.keys(items).length === 0) continue;
        const branches = (definition.anyOf ?? [definition]) as Definition[];
        const list = branches.find((branch) => branch.items && !Array.isArray(branch.items));
        if (!list)
          return refuse('@items describes the elements of an array. Write its type as T[], or remove the tag.');
        list.items = { ...(list.items as Definition), ...items };
      }
      if (isNullable && ![definition.type].flat().includes('null')) definition.type = [definition.type, 'null'];
      return definition;
    }
  }

  requireSound(subject.symbol);
  const symbols = subject.symbol.flags & ts.SymbolFlags.Type ? { root: subject.symbol } : {};
  const generator = new MendedGenerator([], { root: subject.type }, symbols, {}, checker, library.getDefaultArgs());
  return generator.getSchemaForSymbol('root');
}

function isScalar({ TypeFlags }: Compiler, type: ts.Type): boolean {
  const primitive = TypeFlags.StringLike | TypeFlags.NumberLike | TypeFlags.BooleanLike | TypeFlags.BigIntLike;
  return Boolean(type.flags & primitive) || builtInName(type) === 'Date';
}

/** The library's pattern for `${number}` takes an empty text, and no sign or fraction. */
function templateSchema({ TypeFlags }: Compiler, { texts, types }: ts.TemplateLiteralType): Definition {
  const holes: [flags: number, pattern: string][] = [
    [TypeFlags.Number, '-?\\d+(\\.\\d+)?'],
    [TypeFlags.BigInt, '-?\\d+'],
  ];
  const patternOf = (type: ts.Type): string => holes.find(([flags]) => type.flags & flags)?.[1] ?? '.*';
  const parts = texts.map(
    (text, at) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&') + (types[at] ? patternOf(types[at]) : ''),
  );
  return { type: 'string', pattern: `^${parts.join('')}$` };
}
