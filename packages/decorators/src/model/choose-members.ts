import { getMetadataStorage } from 'class-validator';
import { requestPropertiesOf } from './api-property.js';
import { bareMember, membersOf, rulesIn } from './members.js';
import { PARAM, type Class, type Member, type Metadata, type Settings } from './types.js';

export interface Choice {
  readonly members: readonly Member[];
  /** The arguments that only Swagger knows of, whether or not they are among `members`. */
  readonly documented: readonly Member[];
  readonly admitsDocumented: boolean;
}

/** The members of a class that count under some settings, each with the rules that apply. */
export function chooseMembers(type: Class, settings: Settings): Choice {
  const validated = membersOf(type);
  const documented = requestPropertiesOf(type)
    .filter((property) => !validated.some((member) => member.property === property))
    .map((property) => bareMember(type, property))
    .filter(({ isArgument }) => isArgument);
  // Beside validated fields, one without a rule is often a column that the server manages.
  const admitsDocumented =
    settings.documentedFields || (validated.length === 0 && settings.edition.readsUnvalidatedClasses);
  const members = [...inGroups(type, validated, settings), ...(admitsDocumented ? documented : [])];
  return { members, documented, admitsDocumented };
}

const isRule = ({ type }: Metadata): boolean => type !== PARAM;

function inGroups(
  type: Class,
  members: readonly Member[],
  { groups, always, strictGroups }: Settings,
): readonly Member[] {
  if (groups.length === 0 && !strictGroups) return members;
  const active = getMetadataStorage().getTargetValidationMetadatas(type, '', always, strictGroups, [...groups]);
  return members.flatMap((member) => {
    if (!member.metadata.some(isRule)) return member;
    const metadata = active.filter((one) => one.propertyName === member.property && isRule(one));
    // @Param does not keep it open: with its rules switched off, it would take anything.
    return metadata.length > 0 ? { ...member, metadata, rules: rulesIn(metadata, member.param) } : [];
  });
}
