import { isObject } from '@countersign/core/internal';
import type ts from 'typescript';
import { builtInName, lineOf, type TypeView } from './compiler.js';
import { readFields, type Field } from './read-fields.js';
import {
  shapesOfSchema,
  shapesOfType,
  type Kind,
  type SchemaNode,
  type SchemaShape,
  type TypeShape,
} from './shapes.js';

/** An error breaks a promise of the type. A warning is something that the type allows and a model cannot send. */
export type Severity = 'error' | 'warning';

interface Comparison extends TypeView {
  readonly root: SchemaNode;
  readonly seen: Map<SchemaNode, Set<ts.Type>>;
  report(severity: Severity, place: string, message: string): void;
}

const RULES: Partial<Record<Kind, string>> = {
  string: 'IsString',
  number: 'IsNumber',
  boolean: 'IsBoolean',
  Date: 'IsDate',
};
const TEXT_DATE_RULES = ['IsRFC3339', 'IsDateString', 'IsISO8601', 'IsString'];

interface Place {
  /** For a tool class, whose undecorated fields are its own business. */
  readonly holdsState?: boolean;
  /** Set if the schema also has the arguments of other parameters. Those that are named here are not the DTO's to decide. */
  readonly otherKeys?: readonly string[] | undefined;
}

export function compareDto(comparison: Comparison, schema: SchemaNode, type: ts.Type, place: Place = {}): void {
  const { holdsState, otherKeys } = place;
  const seen = comparison.seen.get(schema) ?? new Set();
  if (seen.has(type) || !isObject(schema.properties)) return;
  comparison.seen.set(schema, seen.add(type));

  const { properties } = schema;
  const required = (schema.required ?? []) as string[];
  const fields = readFields(comparison, type);
  for (const field of fields) {
    if (field.key === undefined || otherKeys?.includes(field.key)) continue;
    if (!Object.hasOwn(properties, field.key)) {
      if (!holdsState && !field.isInternal) reportUnsendable(comparison, field);
      continue;
    }
    const property = properties[field.key];
    comparePresence(comparison, field, required.includes(field.key), isObject(property) && 'default' in property);
    // A transform may turn anything that is sent into anything else.
    if (field.decorators.has('Transform') || field.isCompiled) compareNested(comparison, field, property);
    else compareValue(comparison, field, property, [field.type], false);
  }
  if (!otherKeys && fields.every(({ key, isCompiled }) => key !== undefined && !isCompiled)) {
    reportStrays(comparison, type, properties, fields);
  }
}

function reportUnsendable({ report }: Comparison, field: Field): void {
  if (field.isCompiled) return;
  const isHarmless = field.mayBeUndefined || field.hasInitialValue;
  report(
    isHarmless ? 'warning' : 'error',
    field.place,
    `It is not in the schema, so it can never be sent${isHarmless ? '' : ' and is always undefined'}. ` +
      'Add @Param() or a class-validator rule, or mark it @Exclude() if it is not an argument.',
  );
}

function reportStrays(comparison: Comparison, type: ts.Type, properties: SchemaNode, fields: readonly Field[]): void {
  const declaration = type.getSymbol()?.valueDeclaration;
  if (!declaration) return;
  for (const [key, property] of Object.entries(properties)) {
    const isTag = shapesOfSchema(property, comparison.root)[0]?.values?.length === 1;
    if (isTag || type.getProperty(key) || fields.some((field) => field.key === key)) continue;
    comparison.report(
      'warning',
      `${lineOf(declaration)} ${type.getSymbol()!.name}.${key}`,
      'The schema has this field and the source does not. If the app is compiled, build it again.',
    );
  }
}

function comparePresence({ report }: Comparison, field: Field, isRequired: boolean, hasDefault: boolean): void {
  if (isRequired && field.hasQuestionMark) {
    report(
      'error',
      field.place,
      'It has a "?", but the schema requires it. Add @IsOptional() or @Param({ optional: true }), or remove the "?".',
    );
  }
  if (isRequired || hasDefault || field.mayBeUndefined || field.hasInitialValue || field.isCompiled) return;
  report(
    // The condition may be the very one under which the handler reads it.
    field.decorators.has('ValidateIf') ? 'warning' : 'error',
    field.place,
    'It may be left out, but its type says that it is always there. Add a "?" or a default, or make it required.',
  );
}

function compareNested(comparison: Comparison, field: Field, property: unknown): void {
  if (!field.named) return;
  const shapes = shapesOfSchema(property, comparison.root).flatMap((shape) =>
    shape.kind === 'array' ? shapesOfSchema(shape.schema.items, comparison.root) : shape,
  );
  if (!field.discriminator) for (const { schema } of shapes) compareDto(comparison, schema, field.named);
}

function compareValue(
  comparison: Comparison,
  field: Field,
  schema: unknown,
  types: readonly ts.Type[],
  each: boolean,
): void {
  const declared = types.flatMap((type) => shapesOfType(comparison, type));
  if (declared.length === 0 || declared.some(({ kind }) => kind === 'any')) return;
  const sent = shapesOfSchema(schema, comparison.root).map((shape) => asReceived(field, shape, declared));
  const say: Say = (severity, message) => comparison.report(severity, field.place, message);
  const subject = each ? 'its elements' : 'it';
  const shown = comparison.checker.typeToString(field.hasQuestionMark ? field.type.getNonNullableType() : field.type);

  if (sent.some(({ kind }) => kind === 'any')) {
    return say(
      'warning',
      `Its type is ${shown}, but the schema takes any JSON for ${subject}. ${fixFor(declared, each)}`,
    );
  }
  compareNull(say, sent, declared, each);
  const [sentKinds, declaredKinds] = [kindsOf(sent), kindsOf(declared)];
  const mismatch = `Its type is ${shown}, but the schema takes ${sentKinds.join(' or ')} for ${subject}`;
  if (sentKinds.some((kind) => !declaredKinds.includes(kind))) {
    return say('error', `${mismatch}. ${fixFor(declared, each)}`);
  }
  const missing = declaredKinds.filter((kind) => !sentKinds.includes(kind));
  if (missing.length > 0) {
    say('warning', `${mismatch}, never ${missing.join(' or ')}. Narrow the type, or give the tool an inputSchema.`);
  }
  for (const kind of sentKinds) {
    const shapes = sent.filter((shape) => shape.kind === kind);
    const candidates = declared.filter((shape) => shape.kind === kind);
    compareLiterals(say, shapes, candidates, each);
    for (const shape of shapes) compareContents(comparison, field, shape, candidates);
  }
}

type Say = (severity: Severity, message: string) => void;

const kindsOf = (shapes: readonly { kind: Kind }[]): Kind[] =>
  [...new Set(shapes.map(({ kind }) => kind))].filter((kind) => kind !== 'null');

/** The same schema stands for a Date and for a time that stays text. */
function asReceived(field: Field, shape: SchemaShape, declared: readonly TypeShape[]): SchemaShape {
  if (shape.kind !== 'Date') return shape;
  if (field.decorators.has('IsDate') || (field.named && builtInName(field.named) === 'Date')) return shape;
  const isText = TEXT_DATE_RULES.some((rule) => field.decorators.has(rule)) || !kindsOf(declared).includes('Date');
  return isText ? { ...shape, kind: 'string' } : shape;
}

function fixFor(declared: readonly TypeShape[], each: boolean): string {
  const [kind] = kindsOf(declared);
  const rule = kind && RULES[kind];
  if (rule)
    return `Use @${rule}(${each ? `${kind === 'number' ? '{}, ' : ''}{ each: true }` : ''}), or change the type.`;
  if (kind === 'array')
    return 'Use @Param({ type: () => [Element] }) and { each: true } on its rules, or change the type.';
  if (kind === 'object') return 'Name its class with @Type(() => TheClass), or change the type.';
  return 'Convert what is sent with @Transform, or change the type.';
}

function compareNull(say: Say, sent: readonly SchemaShape[], declared: readonly TypeShape[], each: boolean): void {
  const [isSent, isDeclared] = [sent, declared].map((shapes) => shapes.some(({ kind }) => kind === 'null'));
  if (isSent && !isDeclared) {
    say('error', 'The schema takes null, but the type does not. Add "| null" to the type, or remove "nullable".');
  }
  if (isDeclared && !isSent) {
    const fix = each ? 'Remove' : 'Add @Param({ nullable: true }), or remove';
    say('warning', `The type allows null, but null never reaches the handler. ${fix} "| null".`);
  }
}

function compareLiterals(say: Say, sent: readonly SchemaShape[], declared: readonly TypeShape[], each: boolean): void {
  if (declared.some(({ value }) => value === undefined)) return;
  const allowed = declared.map(({ value }) => value);
  const list = (values: readonly unknown[]): string => values.map((value) => JSON.stringify(value)).join(', ');
  const fix = `Use @IsIn([${list(allowed)}]${each ? ', { each: true }' : ''}) or @IsEnum, or change the type.`;
  if (sent.some(({ values }) => !values)) {
    return say('error', `The type allows only ${list(allowed)}, but the schema takes any ${sent[0]!.kind}. ${fix}`);
  }
  const taken = sent.flatMap(({ values }) => values!);
  const extra = taken.filter((value) => !allowed.includes(value));
  const missing = allowed.filter((value) => !taken.includes(value));
  if (extra.length > 0) say('error', `The schema takes ${list(extra)}, which the type does not allow. ${fix}`);
  if (missing.length > 0) say('warning', `The type allows ${list(missing)}, which the schema refuses. ${fix}`);
}

function compareContents(
  comparison: Comparison,
  field: Field,
  shape: SchemaShape,
  declared: readonly TypeShape[],
): void {
  const { kind, schema } = shape;
  const elements = declared.flatMap((candidate) => candidate.elements ?? []);
  // A tuple's elements are compared as one union, which is how its type gives them.
  const items = Array.isArray(schema.prefixItems)
    ? { anyOf: schema.prefixItems.concat(schema.items ?? []) }
    : schema.items;
  if (kind === 'array') return compareValue(comparison, field, items, elements, true);
  if (kind !== 'object') return;
  if (isObject(schema.additionalProperties)) {
    return compareValue(comparison, field, schema.additionalProperties, elements, true);
  }
  if (!isObject(schema.properties)) return;

  const { checker } = comparison;
  const built =
    classOf(comparison, field, schema.properties) ?? (declared.length === 1 ? declared[0]!.type : undefined);
  if (!built) return;
  if (declared.some(({ type, elements }) => elements ?? checker.isTypeAssignableTo(built, type))) {
    return compareDto(comparison, schema, built);
  }
  const wanted = declared.map(({ type }) => checker.typeToString(type)).join(' | ');
  comparison.report(
    'error',
    field.place,
    `Its type has ${wanted}, but the handler gets ${checker.typeToString(built)}. ` +
      `Name ${wanted} in @Type or @Param, or change the type.`,
  );
}

/** The class that a decorator has an object built as. */
function classOf({ root }: Comparison, { discriminator, named }: Field, properties: SchemaNode): ts.Type | undefined {
  if (!discriminator) return named;
  return discriminator.classes.get(shapesOfSchema(properties[discriminator.key], root)[0]?.values?.[0]);
}
