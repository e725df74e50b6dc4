import { messageOf } from '@countersign/core/internal';
import type { CompiledType } from '../compiled/format.js';
import { recordAdmitted } from './admitted.js';
import { chooseMembers } from './choose-members.js';
import { declarationOf, wordsOf } from './declaration.js';
import { defaultsOf } from './defaults.js';
import { compilerAllowsNull, presenceOf } from './presence.js';
import { transformOf } from './transform.js';
import type { Class, Default, Field, Member, Model, Settings } from './types.js';

/** A class as arguments. Throws a `TypeError` that names every field with a mistake. */
export function readInput(type: Class, settings: Settings): Model {
  const { members, documented, admitsDocumented } = chooseMembers(type, settings);
  const defaultOf = defaultsOf(type);
  const compiledOf = settings.edition.fieldTypesOf?.(type);
  const mistakes: string[] = [];
  const fields: Field[] = [];
  for (const member of members) {
    try {
      checkMember(member, fields);
      if (!member.isArgument) continue;
      fields.push(readField(type, member, defaultOf(member.property), compiledOf?.(member.property), settings));
    } catch (error) {
      mistakes.push(`${type.name}.${member.property}: ${messageOf(error)}`);
    }
  }
  if (mistakes.length > 0) throw new TypeError(mistakes.join('\n'));
  if (admitsDocumented) recordAdmitted(type, documented);
  const derived = members.filter(({ isArgument }) => !isArgument);
  return {
    type,
    fields,
    names: new Set(fields.map(({ name }) => name)),
    derived: derived.map((member) => ({ ...member, ...presenceOf(member, false), optional: true })),
    closed: admitsDocumented ? [] : documented.map(({ property }) => property),
  };
}

function checkMember({ isArgument, param, name }: Member, earlier: readonly Field[]): void {
  if (!isArgument && param) {
    throw new TypeError(
      '@Param is on a property that class-transformer excludes. Add @Expose(), or remove @Exclude().',
    );
  }
  if (isArgument && earlier.some((field) => field.name === name)) {
    throw new TypeError(`another field is also sent as "${name}". Change the name in @Expose.`);
  }
}

function readField(
  type: Class,
  member: Member,
  found: Default,
  compiled: CompiledType | undefined,
  settings: Settings,
): Field {
  const { initial, constant } = found;
  const { edition } = settings;
  const field = declarationOf(type, member, { side: 'input', initial, edition, compiled });
  const { shape, isGuessed } = edition.shapeOf(field);
  const isDeclaredNullable = edition.startsAsNull(found) || field.api.nullable === true || compilerAllowsNull(field);
  const presence = presenceOf(member, isDeclaredNullable, edition.hintsOf(field, shape, settings));
  const typed = { ...field, ...presence, ...wordsOf(field), ...transformOf(field, shape, edition), shape, isGuessed };
  const rules = [...member.rules, ...edition.documentedRulesOf(typed)];
  const isRefused = (value: unknown): boolean =>
    value === null ? !presence.nullable : value !== undefined && breaksRules({ ...member, rules }, value);
  // A placeholder such as `name = ''` under @IsNotEmpty is no default: leaving the field out is refused.
  const hasDefault = initial !== undefined && !isRefused(edition.placeholderIn(found));
  return {
    ...typed,
    rules,
    required: !presence.optional && !presence.conditional && !presence.leftToRules.includes(undefined) && !hasDefault,
    constantDefault: isRefused(constant) ? undefined : constant,
  };
}

function breaksRules({ rules, property }: Member, value: unknown): boolean {
  return rules.some((rule) => {
    if (!rule.isBuiltIn || rule.condition) return false;
    const args = { value, property, constraints: [...rule.constraints], targetName: '', object: {} };
    return (rule.each && Array.isArray(value) ? value : [value]).some((item) => !rule.test(item, args));
  });
}
