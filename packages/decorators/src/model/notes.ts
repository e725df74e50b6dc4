// Where a class is read less exactly than it was written, or otherwise than `ValidationPipe` reads it.
import { documentedTypeOf } from './api-property.js';
import { dtosIn } from './inner-shapes.js';
import { lineageOf, membersOf, metadataOf } from './members.js';
import { modelOf } from './model.js';
import { hasRules, mayHideNull } from './presence.js';
import { answerOf } from './probe-transform.js';
import { rejectsSamples } from './query-text.js';
import { typeMetadataOf } from './transformer-metadata.js';
import { builtInOf, nativeName, shapeOfRecorded } from './type-sources.js';
import { PARAM, type Field, type Metadata, type Model, type Settings } from './types.js';

/** The properties that a note is about, and what it says of them. */
type Finding = readonly [properties: readonly string[], text: string];

const FIELD_NOTES: readonly (readonly [applies: (field: Field) => boolean, text: string])[] = [
  [
    ({ isGuessed, shape }) => isGuessed && 'item' in shape,
    'the element type is unknown, so it is neither shown to the model nor checked. ' +
      'Add a rule such as @IsString({ each: true }), @Type(() => Item) or @Param({ type: [String] }).',
  ],
  [
    ({ isGuessed, shape }) => isGuessed && !('item' in shape),
    'the type is unknown, so it is neither shown to the model nor checked. ' +
      'Add a rule such as @IsString() or @IsObject(), @Type(() => Item) or @Param({ type }); @Allow() takes any JSON.',
  ],
  [
    mayBeList,
    'read as one object, though the compiler does not say whether it is a list. Add @IsObject() or @IsArray().',
  ],
  [
    mayDropNull,
    'null is read as left out, since the compiler does not say whether the type has it. ' +
      'Set nullable to true or false, in @ApiProperty or @Param.',
  ],
  [
    (field) => field.required && !hasRules(field) && !field.param && Object.keys(field.api).length === 0,
    'required here, though ValidationPipe lets it be left out. Add @IsDefined() or @IsOptional().',
  ],
  [
    losesBoolean,
    'its @Transform makes the same value of true and of false. If it reads words, add @Param({ type: String, enum }).',
  ],
  [
    mayCheckDateText,
    'its own rules are given a Date, where ValidationPipe gives them the text. ' +
      'Add @Type(() => Date) if they take a Date, or @Param({ type: String }) if they take text.',
  ],
  [
    (field) => field.transform !== undefined && !field.textForm && rejectsSamples(field, field.shape),
    'its @Transform fails on sample values, so calls may always be refused. ' +
      'If it reads text, add @Param({ type: String }) with a description of the format.',
  ],
];

/** Each note starts with the properties that it is about, and ends with the fix. */
export function notesOfModel(model: Model, settings: Settings): string[] {
  const findings: Finding[] = [
    ...FIELD_NOTES.map(([applies, text]): Finding => [propertiesOf(model.fields.filter(applies)), text]),
    ...unvalidated(model, settings),
    outsideGroups(model),
    ...droppedRules(model),
    ...emptyClasses(model, settings),
  ];
  return findings.filter(([about]) => about.length > 0).map(([about, text]) => `${about.join(', ')}: ${text}`);
}

/** For a tool's own input. An empty class nested in it is reported on the field that holds it. */
export function notesOfRoot({ type, fields, closed }: Model): string[] {
  if (fields.length > 0 || closed.length > 0 || membersOf(type).length > 0) return [];
  const unset = Object.entries(new type()).flatMap(([property, value]) => (value === undefined ? property : []));
  return unset.length > 0 ? [`${unset.join(', ')}: no decorator, so only {} is accepted. Add @Param or a rule.`] : [];
}

const propertiesOf = (members: readonly { property: string }[]): string[] => members.map(({ property }) => property);

/** `Item | null` and `Item[] | null` are both recorded as Object, and `@Type(() => Item)` suits both. */
function mayBeList(field: Field): boolean {
  const { shape, design, param, rules, api } = field;
  if (field.compiled?.schema) return false;
  if (shape.kind !== 'dto' || nativeName(design) !== 'object' || param?.type !== undefined) return false;
  const isSettled = rules.some((rule) => builtInOf(rule)?.implies === 'object' || rule.name === 'isInstance');
  const { type } = documentedTypeOf(api);
  return !isSettled && type !== shape.type && !shapeOfRecorded(type);
}

function losesBoolean(field: Field): boolean {
  const { transform, textForm, shape } = field;
  if (!transform || textForm || shape.kind !== 'scalar' || shape.types.join() !== 'boolean') return false;
  return typeof answerOf(field, true) === 'boolean' && answerOf(field, true) === answerOf(field, false);
}

/** Without `@Type` or a transform, class-transformer leaves a date as text. */
function mayCheckDateText(field: Field): boolean {
  const { shape, param, rules, owner, property } = field;
  if (shape.kind !== 'date' || param || typeMetadataOf(owner, property)) return false;
  if (rules.every(({ isBuiltIn }) => isBuiltIn) || rules.some((rule) => builtInOf(rule)?.implies === 'date'))
    return false;
  return typeof answerOf(field, new Date(0).toISOString()) === 'string';
}

function mayDropNull(field: Field): boolean {
  const { shape, optional, nullable, param } = field;
  return shape.kind === 'object' && optional && !nullable && !param && mayHideNull(field);
}

function unvalidated({ fields, closed }: Model, { documentedFields }: Settings): Finding[] {
  const admitted = documentedFields ? [] : fields.filter(({ metadata }) => metadata.length === 0);
  return [
    [
      closed,
      'documented for Swagger but not validated, so the model cannot send it. Add a rule, set documentedFields: true ' +
        'to admit all such fields, or mark it @ApiProperty({ readOnly: true }) if the server sets it.',
    ],
    [
      propertiesOf(admitted),
      "the class has no rules, so only Swagger's types are checked, and ValidationPipe's whitelist would strip it. " +
        'Add rules, or set documentedFields: true if that is what you want.',
    ],
  ];
}

/** A field of another group is left out on purpose. One of no group at all was probably forgotten. */
function outsideGroups({ type, names }: Model): Finding {
  const forgotten = membersOf(type).filter(
    (member) => member.isArgument && !names.has(member.name) && member.metadata.every(({ groups }) => !groups?.length),
  );
  return [
    propertiesOf(forgotten),
    'its rules are in no validation group, so the model cannot send it. Give them a group, or always: true.',
  ];
}

function droppedRules({ type }: Model): Finding[] {
  const parent = lineageOf(type).at(-2);
  if (!parent) return [];
  const kept = metadataOf(type);
  const labelOf = ({ name, constraintCls, type: kind }: Metadata): string => name ?? constraintCls?.name ?? kind;
  const isKept = (rule: Metadata): boolean =>
    kept.some((other) => other.propertyName === rule.propertyName && labelOf(other) === labelOf(rule));
  return metadataOf(parent)
    .filter((rule) => rule.type !== PARAM && !isKept(rule))
    .map((rule) => [
      [rule.propertyName],
      `class-validator drops the ${labelOf(rule)} rule of ${parent.name} when a subclass gives the property rules ` +
        `of its own. Repeat the rule in ${type.name} to keep it.`,
    ]);
}

function emptyClasses({ fields }: Model, settings: Settings): Finding[] {
  return fields.flatMap(({ property, shape }) =>
    dtosIn(shape)
      .filter(({ type, tag }) => !tag && modelOf(type, 'input', settings).fields.length === 0)
      .map(({ type }): Finding => [
        [property],
        `${type.name} has no validated fields, so only {} is accepted. Add @Param or a rule to its properties.`,
      ]),
  );
}
