import { canonicalJson, mapSubschemas } from '@countersign/core/internal';
import type { TypeSchema, WrittenValue } from '@countersign/decorators/internal';
import type ts from 'typescript';
import { builtInName, membersOfUnion, type TypeView } from '../compiler.js';
import { generateSchema, type Definition, type Library, type Refuse } from '../generate-schema.js';
import { tidySchema } from '../tidy-schema.js';

export interface Reader extends TypeView {
  readonly library: Library;
  readonly program: ts.Program;
}

/** Gives the key of a class, and sees that it is described. */
export type KeyOf = (type: ts.Symbol, refuse: Refuse) => string;

class Fault extends Error {}

/** The type and the JSDoc of a field or a parameter. A type that cannot be described is a `fault`, not an error. */
export function describeValue(reader: Reader, symbol: ts.Symbol, keyOf: KeyOf): WrittenValue {
  const { ts, checker } = reader;
  // What is sent goes to the setter, whose type need not be the getter's.
  const given = symbol.declarations?.find(ts.isSetAccessor)?.parameters[0];
  const type = given ? checker.getTypeAtLocation(given) : checker.getTypeOfSymbol(symbol);
  const allows = (wanted: number): boolean => membersOfUnion(type).some(({ flags }) => flags & wanted);
  const description = ts.displayPartsToString(symbol.getDocumentationComment(checker)).replaceAll('\r\n', '\n').trim();
  return {
    ...schemaOrFault(reader, symbol, type, keyOf),
    ...((symbol.flags & ts.SymbolFlags.Optional || allows(ts.TypeFlags.Undefined)) && { optional: true }),
    ...(allows(ts.TypeFlags.Null) && { nullable: true }),
    ...(description && { description }),
  };
}

function schemaOrFault(reader: Reader, symbol: ts.Symbol, declared: ts.Type, keyOf: KeyOf): WrittenValue {
  const { ts, library, program } = reader;
  // As a method's whole input, `{}` says that there are no arguments.
  const isField = Boolean(symbol.flags & ts.SymbolFlags.ClassMember);
  try {
    const {
      definitions,
      $schema: _,
      ...root
    } = generateSchema(library, program, {
      symbol,
      type: declared.flags & ts.TypeFlags.Unknown ? declared : declared.getNonNullableType(),
      // No line is named, so that an edit above it does not make the output stale.
      refuse(message, trail) {
        const path = trail.slice(0, 8).map(({ name }) => name);
        throw new Fault(withoutFolders(path.length > 0 ? `In "${path.join('.')}": ${message}` : message));
      },
      replace: (type, describe, refuse) =>
        isField && isEmptyLiteral(reader, type) ? {} : describeInstance(reader, type, describe, refuse, keyOf),
    });
    // Inside a list, so that a type which recurs gets a name, and not "#": it will stand in another schema.
    const { items, $defs } = tidySchema({ items: root, definitions }, plainName);
    return { schema: settle({ ...(items as Definition), ...($defs !== undefined && { $defs }) }) };
  } catch (error) {
    if (error instanceof Fault) return { fault: error.message };
    throw error;
  }
}

/** The type `{}` takes any value, and not only an empty object. */
const isEmptyLiteral = ({ checker }: TypeView, type: ts.Type): boolean =>
  type.getSymbol()?.name === '__type' &&
  checker.isTypeAssignableTo(checker.getNumberType(), type) &&
  type.getProperties().length === 0;

/** The compiler names a module by its absolute path. */
const withoutFolders = (message: string): string => message.replace(/(?<=["'])(?:[A-Za-z]:)?\/[^"']*\//g, '');

/** `Tree` for `import("/app/tree").Tree<number>`. The name is in a tool's fingerprint, and must not vary by machine. */
const plainName = (name: string): string => name.replace(/import\(".*?"[^)]*\)\./g, '').replace(/<.*/s, '');

/** What the handler gets as an instance, and not as JSON. */
function describeInstance(
  view: TypeView,
  type: ts.Type,
  describe: (inner: ts.Type) => Definition,
  refuse: Refuse,
  keyOf: KeyOf,
): TypeSchema | undefined {
  const { ts, checker } = view;
  if (!(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection))) return undefined;
  if (type.aliasSymbol?.name === 'Readonly' && type.aliasTypeArguments) return describe(type.aliasTypeArguments[0]!);
  const name = builtInName(type);
  const held = (): readonly ts.Type[] => checker.getTypeArguments(type as ts.TypeReference);
  if (name === 'Date') return { type: 'string', format: 'date-time', 'x-as': 'Date' };
  if (name === 'Set' || name === 'ReadonlySet') return { type: 'array', items: describe(held()[0]!), 'x-as': 'Set' };
  if ((name === 'Map' || name === 'ReadonlyMap') && held()[0]!.flags & ts.TypeFlags.String) {
    return { type: 'object', additionalProperties: describe(held()[1]!), 'x-as': 'Map' };
  }
  if (name !== undefined || type.getConstructSignatures().length > 0) return undefined;
  const symbol = type.getSymbol();
  if (symbol && symbol.flags & ts.SymbolFlags.Class) return { 'x-class': keyOf(symbol, refuse) };

  // As plain JSON it would lose the class's rules, and offer the fields that have none.
  const owner = type
    .getProperties()
    .flatMap(({ declarations = [] }) => declarations.map(({ parent }) => parent))
    .find(ts.isClassLike);
  if (!owner) return undefined;
  return refuse(
    `${checker.typeToString(type)} is made from the class ${owner.name?.text ?? ''} and has none of its rules. ` +
      'Use a class, such as one that extends PartialType(...) or PickType(...).',
  );
}

/** One form for each type. The compiler orders a union by where it first met each member, in any file. */
function settle(schema: Definition): TypeSchema {
  const { const: only, ...rest } = mapSubschemas(schema, settle);
  const values = 'const' in schema ? [only] : (rest.enum as unknown[] | undefined);
  const inOrder = (list: readonly unknown[]): unknown[] =>
    list.toSorted((one, other) => (canonicalJson(one) < canonicalJson(other) ? -1 : 1));
  return {
    ...rest,
    ...(Array.isArray(rest.type) && { type: inOrder(rest.type) as string[] }),
    ...(values && { enum: inOrder(values) }),
    ...(Array.isArray(rest.anyOf) && { anyOf: inOrder(rest.anyOf) as TypeSchema[] }),
  };
}
