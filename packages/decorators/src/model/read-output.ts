import { apiPropertiesOf } from './api-property.js';
import { declarationOf, wordsOf } from './declaration.js';
import { bareMember, membersOf } from './members.js';
import { presenceOf } from './presence.js';
import { NO_TRANSFORM } from './transform.js';
import { exposedOf, isHidden, transformsOf } from './transformer-metadata.js';
import type { Class, Declaration, Edition, Field, Model, Settings, Shape } from './types.js';

const ANY: Shape = { kind: 'any' };

/** A class as a result. A pipe's options are about requests, so they change nothing here. */
export function readOutput(type: Class, { edition }: Settings): Model {
  const members = membersOf(type);
  const properties = [
    ...members.map(({ property }) => property),
    ...apiPropertiesOf(type),
    ...exposedOf(type, 'output'),
  ];
  const shown = [...new Set(properties)].filter((property) => !isHidden(type, property, 'output'));
  const fields = shown.map((property): Field => {
    const validated = members.find((member) => member.property === property);
    const member = validated ?? bareMember(type, property);
    const field = declarationOf(type, member, { side: 'output', initial: undefined, edition });
    const { api } = field;
    const presence = presenceOf(member, api.nullable === true);
    const isTransformed = transformsOf(type, property, 'output').length > 0;
    // Without rules or @ApiProperty, nothing says whether the property is optional.
    const isDescribed = validated ?? (Object.keys(api).length > 0 && api.required !== false);
    const required = Boolean(isDescribed) && !presence.optional && !presence.conditional;
    return {
      ...field,
      ...presence,
      ...wordsOf(field),
      ...NO_TRANSFORM,
      rules: isTransformed ? [] : member.rules,
      shape: isTransformed ? ANY : shapeOrAny(field, edition),
      isGuessed: false,
      required,
      nullable: presence.nullable || !required,
      constantDefault: undefined,
    };
  });
  return { type, fields, names: new Set(fields.map(({ name }) => name)), derived: [], closed: [] };
}

/** A result has already happened, so a field of unknown type takes any value instead of failing. */
function shapeOrAny(field: Declaration, edition: Edition): Shape {
  try {
    const { shape, isGuessed } = edition.shapeOf(field);
    return isGuessed ? ANY : shape;
  } catch {
    return ANY;
  }
}
