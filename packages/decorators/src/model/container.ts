import { kindsOf } from '../compiled/kinds.js';
import { documentedTypeOf } from './api-property.js';
import { answerOf, chainOf, THREW } from './probe-transform.js';
import { builtInOf, nativeName } from './type-sources.js';
import type { Container, Declaration, Rule } from './types.js';

const CONTAINERS: readonly Container[] = ['array', 'set', 'map'];

const wantsList = (rule: Rule): boolean => builtInOf(rule)?.implies === 'array';
export const refusesList = (rule: Rule): boolean =>
  !wantsList(rule) && Boolean(builtInOf(rule)?.implies ?? builtInOf(rule)?.values);

/** The container that the compiler recorded; failing that, a list if `isDocumentedList` or a decorator suggests one. */
export function suggestedContainer(field: Declaration, isDocumentedList: boolean): Container | undefined {
  const { design, initial, metadata, rules } = field;
  if (design !== undefined && nativeName(design) !== 'object') {
    return CONTAINERS.find((container) => container === nativeName(design));
  }
  const isList = isDocumentedList || Array.isArray(initial) || metadata.some(({ each }) => each);
  return isList || rules.some(wantsList) ? 'array' : undefined;
}

/** What holds the values of a field, if it has several. */
export function containerOf(field: Declaration): Container | undefined {
  const { design, rules, api } = field;
  const container = suggestedContainer(field, documentedTypeOf(api).depth > 0);
  if (container === nativeName(design) || rules.some(wantsList)) return container;
  const isRefused = rules.some((rule) => !rule.each && refusesList(rule)) && !makesOneOfList(field);
  return isRefused || (isDeclaredAsOne(field) && !chainOf(field)) ? undefined : container;
}

/** After a transform that joins a list, the rules see something other than what is sent. */
function makesOneOfList(field: Declaration): boolean {
  const answer = answerOf(field, ['1', '2']);
  return answer !== THREW && !Array.isArray(answer);
}

/** `{ each: true }` also checks a single value, and is often written on one. */
function isDeclaredAsOne({ compiled, param }: Declaration): boolean {
  if (!compiled?.schema || param?.type !== undefined) return false;
  return !kindsOf(compiled.schema).some((kind) => ['array', 'Set', 'Map', 'any'].includes(kind));
}

/** How many more lists lie between a container and its values: 1 for `Cell[][]`, which reflects as a plain `Array`. */
export function innerListsOf({ rules, api }: Declaration): number {
  const onElements = rules.filter(({ each }) => each);
  if (onElements.some(refusesList)) return 0;
  return Math.max(documentedTypeOf(api).depth - 1, Number(onElements.some(wantsList)));
}
