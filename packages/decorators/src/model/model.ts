import { apiPropertiesOf, apiPropertyOf } from './api-property.js';
import { defaultsOf, type Default } from './defaults.js';
import { lineageOf, membersOf, metadataOf } from './members.js';
import { presenceOf } from './presence.js';
import { shapeOf } from './shape.js';
import { NO_TRANSFORM, transformOf } from './transform.js';
import { exposedOf, isHidden, nameOf, transformsOf } from './transformer-metadata.js';
import {
  PARAM,
  type Class,
  type DtoShape,
  type Field,
  type Member,
  type Metadata,
  type Model,
  type Shape,
  type Side,
} from './types.js';

type Cache = WeakMap<Class, { readonly model: Model; readonly members: readonly Member[] }>;

const cache: Record<Side, Cache> = { input: new WeakMap(), output: new WeakMap() };

/**
 * The fields of a class, read again only when it gains a rule.
 * Throws a `TypeError` that names every field whose type cannot be known.
 */
export function modelOf(type: Class, side: Side): Model {
  const known = cache[side].get(type);
  const members = membersOf(type);
  if (known?.members === members) return known.model;
  const model = side === 'input' ? readInput(type) : readOutput(type);
  cache[side].set(type, { model, members });
  return model;
}

export function isModelled(type: Class): boolean {
  return cache.input.has(type);
}

/** The models of a class and of every class that its fields lead to. */
export function modelsFrom(type: Class, side: Side, found = new Map<Class, Model>()): Map<Class, Model> {
  if (found.has(type)) return found;
  const model = modelOf(type, side);
  found.set(type, model);
  for (const nested of model.fields.flatMap(({ shape }) => dtosIn(shape))) modelsFrom(nested.type, side, found);
  return found;
}

export function dtosIn(shape: Shape): readonly DtoShape[] {
  if ('item' in shape) return dtosIn(shape.item);
  if (shape.kind === 'union') return shape.members;
  return shape.kind === 'dto' ? [shape] : [];
}

function readInput(type: Class): Model {
  const members = membersOf(type);
  const defaultOf = defaultsOf(type);
  const mistakes: string[] = [];
  const fields: Field[] = [];
  for (const member of members) {
    const read = readField(type, member, defaultOf, fields);
    if (typeof read === 'string') mistakes.push(`${type.name}.${member.property}: ${read}`);
    else if (read) fields.push(read);
  }
  if (mistakes.length > 0) throw new TypeError(mistakes.join('\n'));
  warnOfDroppedRules(type);
  fields.forEach((field) => warnOfEmptyClass(type, field));
  const derived = members.filter(({ isArgument }) => !isArgument);
  return {
    type,
    fields,
    names: new Set(fields.map(({ name }) => name)),
    derived: derived.map((member) => ({ ...member, ...presenceOf(member, false), optional: true })),
  };
}

/** The field, nothing for a member that is no argument, or the developer's mistake. */
function readField(
  type: Class,
  member: Member,
  defaultOf: (property: string) => Default,
  earlier: readonly Field[],
): Field | string | undefined {
  if (!member.isArgument) {
    return (
      member.param && '@Param is on a property that class-transformer excludes. Add @Expose(), or remove @Exclude().'
    );
  }
  if (earlier.some(({ name }) => name === member.name)) {
    return `another field is also sent as "${member.name}". Change the name in @Expose.`;
  }
  const { initial, steady, constant } = defaultOf(member.property);
  const shape = shapeOf(type, member, initial);
  if (typeof shape === 'string') return shape;
  const presence = presenceOf(member, initial === null || apiPropertyOf(type, member.property).nullable === true);
  // A placeholder such as `name = ''` under @IsNotEmpty is no default: leaving the field out is refused.
  const isPlaceholder = steady === null ? !presence.nullable : steady !== undefined && breaksRules(member, steady);
  const hasDefault = initial !== undefined && !isPlaceholder;
  return {
    ...member,
    ...presence,
    ...wordsOf(type, member),
    ...transformOf(type, member.property, shape),
    shape,
    required: !presence.optional && !presence.conditional && !hasDefault,
    constantDefault: hasDefault ? constant : undefined,
  };
}

function breaksRules({ rules, property }: Member, value: unknown): boolean {
  return rules.some((rule) => {
    if (!rule.isBuiltIn || rule.condition) return false;
    const args = { value, property, constraints: [...rule.constraints], targetName: '', object: {} };
    return (rule.each && Array.isArray(value) ? value : [value]).some((item) => !rule.test(item, args));
  });
}

function wordsOf(type: Class, { property, param }: Member): Pick<Field, 'description' | 'examples'> {
  const { description, example, examples } = apiPropertyOf(type, property);
  const fromApi = Array.isArray(examples) ? examples : example === undefined ? undefined : [example];
  return { description: param?.description ?? description, examples: param?.examples ?? fromApi };
}

/** A result has already happened, so a field of unknown type takes any value instead of failing. */
function readOutput(type: Class): Model {
  const members = membersOf(type);
  const properties = [
    ...members.map(({ property }) => property),
    ...apiPropertiesOf(type),
    ...exposedOf(type, 'output'),
  ];
  const shown = [...new Set(properties)].filter((property) => !isHidden(type, property, 'output'));
  const fields = shown.map((property): Field => {
    const validated = members.find((member) => member.property === property);
    const bare = {
      name: nameOf(type, property),
      property,
      isArgument: false,
      param: undefined,
      metadata: [],
      rules: [],
    };
    const member = validated ?? bare;
    const api = apiPropertyOf(type, property);
    const presence = presenceOf(member, api.nullable === true);
    const isTransformed = transformsOf(type, property, 'output').length > 0;
    const shape = isTransformed ? '' : shapeOf(type, member, undefined);
    // Without rules or @ApiProperty, nothing says whether the property is optional.
    const isDescribed = validated ?? (Object.keys(api).length > 0 && api.required !== false);
    const required = Boolean(isDescribed) && !presence.optional && !presence.conditional;
    return {
      ...member,
      ...presence,
      ...wordsOf(type, member),
      ...NO_TRANSFORM,
      rules: isTransformed ? [] : member.rules,
      shape: typeof shape === 'string' ? { kind: 'any' } : shape,
      required,
      nullable: presence.nullable || !required,
      constantDefault: undefined,
    };
  });
  return { type, fields, names: new Set(fields.map(({ name }) => name)), derived: [] };
}

function warn(message: string): void {
  process.emitWarning(message, 'CountersignWarning');
}

function warnOfDroppedRules(type: Class): void {
  const parent = lineageOf(type).at(-2);
  if (!parent) return;
  const kept = metadataOf(type);
  const labelOf = ({ name, constraintCls, type: kind }: Metadata): string => name ?? constraintCls?.name ?? kind;
  const isKept = (rule: Metadata): boolean =>
    kept.some((other) => other.propertyName === rule.propertyName && labelOf(other) === labelOf(rule));
  for (const rule of metadataOf(parent).filter((metadata) => metadata.type !== PARAM && !isKept(metadata))) {
    warn(
      `${type.name}.${rule.propertyName}: class-validator drops the ${labelOf(rule)} rule of ${parent.name} when a ` +
        `subclass gives the property rules of its own. Repeat the rule in ${type.name} to keep it.`,
    );
  }
}

function warnOfEmptyClass(owner: Class, { property, shape }: Field): void {
  for (const { type } of dtosIn(shape).filter((dto) => !dto.tag && membersOf(dto.type).length === 0)) {
    warn(
      `${owner.name}.${property}: ${type.name} has no validated fields, so only {} is accepted. ` +
        'Add @Param or a rule to its properties.',
    );
  }
}
