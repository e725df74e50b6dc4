import { ValidationTypes } from 'class-validator';
import { BUILT_INS } from './built-in-rules.js';
import type { Condition, Member, Presence } from './types.js';

const PRESENT_VALUES = ['', 'text', 0, 1, false, true, [], {}];

/** Works out from `@IsOptional`, `@ValidateIf` and `@Param` whether a member may be absent or null. */
export function presenceOf({ property, metadata, param, rules }: Member, declaredNullable: boolean): Presence {
  const conditions = metadata
    .filter(({ type }) => type === ValidationTypes.CONDITIONAL_VALIDATION)
    .map(({ constraints }) => constraints[0] as Condition);
  const simple = conditions.filter((condition) => PRESENT_VALUES.every((value) => ask(condition, property, value)));
  const skips = (value: unknown): boolean => simple.some((condition) => ask(condition, property, value) === false);
  const listsNull = rules.some(
    ({ name, isBuiltIn, each, constraints }) =>
      isBuiltIn &&
      !each &&
      BUILT_INS.get(name)
        ?.values?.(constraints as never)
        .includes(null),
  );
  const onlyEmpty = rules.some(({ name, isBuiltIn }) => isBuiltIn && name === 'isEmpty');
  const skipsOnlyNull = simple.some((test) => ask(test, property, null) === false && ask(test, property, undefined));
  return {
    optional: param?.optional === true || skips(undefined) || onlyEmpty,
    nullable:
      param?.nullable ??
      (listsNull ||
        skipsOnlyNull ||
        Object.values(param?.enum ?? {}).includes(null) ||
        (declaredNullable && (skips(null) || rules.length === 0 || param !== undefined))),
    conditions,
    conditional: simple.length < conditions.length,
  };
}

/** A condition's answer for a value; undefined when it depends on another field. */
function ask(condition: Condition, property: string, value: unknown): boolean | undefined {
  let readsOthers = false;
  const note = (): false => !(readsOthers = true);
  const object = new Proxy(
    {},
    {
      get: (_, key) => (key === property ? value : void note()),
      has: (_, key) => (key === property ? value !== undefined : note()),
    },
  );
  try {
    const answer = Boolean(condition(object, value));
    return readsOthers ? undefined : answer;
  } catch {
    return undefined;
  }
}
