import { setOwn } from '@countersign/core/internal';
import { dtosIn } from '../model/inner-shapes.js';
import { modelOf, modelsFrom } from '../model/model.js';
import type { Class, Definition, DtoShape, Field, Settings, Shape, Side } from '../model/types.js';
import { applyRules, type Draft } from './apply-rules.js';
import { writeCompiled } from './write-compiled.js';

/** What can be written once and referred to. */
type Subject = DtoShape | Definition;

interface Writer {
  readonly root: Class;
  readonly side: Side;
  readonly settings: Settings;
  readonly defsKeyword: string;
  /** The classes that are written once and referred to: those that recur, or that several fields use. */
  readonly shared: ReadonlySet<Class>;
  readonly defs: { readonly subject: Subject; readonly name: string; schema?: Draft }[];
}

const DEFS_KEYWORDS = new Map([
  ['draft-2020-12', '$defs'],
  ['draft-07', 'definitions'],
]);

export function writeSchema(root: Class, side: Side, settings: Settings, target: string): Draft {
  const defsKeyword = DEFS_KEYWORDS.get(target);
  if (!defsKeyword) throw new TypeError(`Cannot write ${target}. Use ${[...DEFS_KEYWORDS.keys()].join(' or ')}.`);
  const writer: Writer = { root, side, settings, defsKeyword, shared: sharedClasses(root, side, settings), defs: [] };
  const schema = writeObject({ kind: 'dto', type: root }, writer);
  if (writer.defs.length > 0)
    schema[defsKeyword] = Object.fromEntries(writer.defs.map((def) => [def.name, def.schema]));
  // A copy, so that no caller can change the model's defaults and examples.
  return JSON.parse(JSON.stringify(schema)) as Draft;
}

function sharedClasses(root: Class, side: Side, settings: Settings): Set<Class> {
  const nestedIn = (type: Class): Class[] =>
    modelOf(type, side, settings).fields.flatMap(({ shape }) => dtosIn(shape).map((dto) => dto.type));
  const uses = [...modelsFrom(root, side, settings).keys()].flatMap(nestedIn);
  const recurs = (type: Class): boolean =>
    nestedIn(type).some((nested) => modelsFrom(nested, side, settings).has(type));
  return new Set(uses.filter((type, index) => uses.indexOf(type) !== index || recurs(type)));
}

function writeObject({ type, tag }: DtoShape, writer: Writer): Draft {
  const fields = modelOf(type, writer.side, writer.settings).fields.filter(({ name }) => name !== tag?.property);
  const properties = {};
  if (tag) setOwn(properties, tag.property, { type: typeof tag.value, const: tag.value });
  for (const field of fields) setOwn(properties, field.name, writeField(field, writer));
  const required = [
    ...(tag ? [tag.property] : []),
    ...fields.filter((field) => field.required).map(({ name }) => name),
  ];
  return { type: 'object', properties, required, additionalProperties: false };
}

function writeField(field: Field, writer: Writer): Draft {
  const schema = writeShape(field.shape, writer);
  const sentences = applyRules(schema, field);
  const written = (field.description ?? (schema.description as string | undefined))?.trim() ?? '';
  const lead = sentences.length > 0 && /[^.!?:]$/.test(written) ? `${written}.` : written;
  return {
    ...(field.nullable && field.shape.kind !== 'any' ? orNull(schema) : schema),
    description: [lead, ...sentences].join(' ').trim() || undefined,
    default: field.constantDefault,
    examples: field.examples,
    'x-sensitive': field.param?.sensitive || undefined,
  };
}

function orNull(schema: Draft): Draft {
  if (schema.type === undefined || schema.allOf || schema.not) return { anyOf: [schema, { type: 'null' }] };
  const values = schema.enum as unknown[] | undefined;
  return { ...schema, type: [schema.type, 'null'].flat(), enum: values && [...new Set([...values, null])] };
}

function writeShape(shape: Shape, writer: Writer): Draft {
  return { ...writeStructure(shape, writer), ...shape.keywords };
}

function writeStructure(shape: Shape, writer: Writer): Draft {
  switch (shape.kind) {
    case 'scalar':
      return { type: shape.types.length === 1 ? shape.types[0] : shape.types };
    case 'date':
      return { type: 'string', format: 'date-time' };
    case 'object':
      return { type: 'object', additionalProperties: true };
    case 'any':
      return {};
    case 'array':
    case 'set':
      return { type: 'array', items: writeShape(shape.item, writer) };
    case 'map':
      return { type: 'object', additionalProperties: writeShape(shape.item, writer) };
    case 'union':
      return { anyOf: shape.members.map((member) => writeShape(member, writer)) };
    case 'dto':
      return writer.shared.has(shape.type) ? { $ref: referToClass(shape, writer) } : writeObject(shape, writer);
    default:
      return writeCompiled(shape, {
        isDraft7: writer.defsKeyword === 'definitions',
        write: (inner) => writeShape(inner, writer),
        refer: (definition) => refer(definition, writer, (known) => known === definition),
      });
  }
}

function referToClass(shape: DtoShape, writer: Writer): string {
  if (shape.type === writer.root && !shape.tag) return '#';
  const isSame = ({ type, tag }: DtoShape): boolean =>
    type === shape.type && tag?.property === shape.tag?.property && tag?.value === shape.tag?.value;
  return refer(shape, writer, (known) => 'kind' in known && isSame(known));
}

function refer(subject: Subject, writer: Writer, isSame: (known: Subject) => boolean): string {
  let def = writer.defs.find((known) => isSame(known.subject));
  if (!def) {
    const base = ('kind' in subject ? subject.type : subject).name.replace(/\W/g, '_') || 'Object';
    let name = base;
    for (let n = 2; writer.defs.some((known) => known.name === name); n++) name = `${base}_${n}`;
    // Listed before it is written, so that a field of its own finds it.
    writer.defs.push((def = { subject, name }));
    def.schema = 'kind' in subject ? writeObject(subject, writer) : writeShape(subject.shape, writer);
  }
  return `#/${writer.defsKeyword}/${def.name}`;
}
