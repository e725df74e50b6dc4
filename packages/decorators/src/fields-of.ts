import { admittedOf } from './model/admitted.js';
import { classOf, membersOf } from './model/members.js';
import { isModelled } from './model/model.js';
import { DISCRIMINATOR } from './model/types.js';

/** The arguments of a DTO instance, each as its name in the JSON and its property. */
export function fieldsOf(instance: object): [name: string, property: string][] | undefined {
  const type = classOf(instance);
  if (!type) return undefined;
  const validated = membersOf(type);
  const admitted = admittedOf(instance).filter(({ property }) => !validated.some((one) => one.property === property));
  const members = [...validated, ...admitted];
  if (members.length === 0 && !isModelled(type)) return undefined;
  const fields = members.filter(({ isArgument }) => isArgument);
  const pairs = fields.map(({ name, property }): [string, string] => [name, property]);
  // An approver must see which member of a union was chosen, also when the class has no field for it.
  const tag = Reflect.get(instance, DISCRIMINATOR) as string | undefined;
  return tag === undefined ? pairs : [[tag, tag], ...pairs];
}
