import { ValidationTypes } from 'class-validator';
import { builtInOf, hasDecorator, nativeName } from './type-sources.js';
import {
  PARAM,
  type Condition,
  type Declaration,
  type Hints,
  type Member,
  type Presence,
  type Rule,
  type Settings,
  type Shape,
} from './types.js';

const PRESENT_VALUES = ['', 'text', 0, 1, false, true, [], {}];

/** What Swagger, the compiler and the pipe's options add to a field's own decorators. */
export function hintsOf(field: Declaration, shape: Shape, { skipsUndefined, skipsNull }: Settings): Hints {
  const { api, metadata, param, compiled } = field;
  // class-validator checks @IsDefined whatever it is told to skip.
  const isSkippable = metadata.some(({ type }) => type !== PARAM) && !hasDecorator(field, ValidationTypes.IS_DEFINED);
  const skip: Condition = (_, value) => !(value === undefined ? skipsUndefined : value === null && skipsNull);
  // A free-form object is recorded as Object with or without `| null`, so there it is no sign.
  const looksNullable = mayHideNull(field) && shape.kind !== 'object';
  // A rule about the whole class is often put on a made-up property, which nobody sends.
  const isOnlyARule =
    shape.kind === 'any' && !param && api.required === undefined && !compiled?.schema && hasOnlyCustomRules(field);
  return {
    mayBeAbsent: (api.required === false || compiled?.optional === true || isOnlyARule) && param?.optional !== false,
    mayBeExcused: true,
    mayBeNull: api.nullable === true || compiled?.nullable === true || looksNullable || shape.kind === 'any',
    condition: isSkippable && (skipsUndefined || skipsNull) ? skip : undefined,
  };
}

/** `string | null` is recorded as Object. So is `page = 1`, where null must not replace the default. */
export const mayHideNull = ({ design, initial, api, compiled }: Declaration): boolean =>
  !compiled && nativeName(design) === 'object' && initial === undefined && api.nullable !== false;

/** `| null` in the type. It is not said for a model, so unlike Swagger's `nullable` it never lifts a rule. */
export function compilerAllowsNull(field: Declaration): boolean {
  const wouldLiftRule = hasDecorator(field, ValidationTypes.NESTED_VALIDATION) || (hasRules(field) && !!field.param);
  return field.compiled?.nullable === true && !wouldLiftRule;
}

/** Works out from `@IsOptional`, `@ValidateIf` and `@Param` whether a member may be absent or null. */
export function presenceOf(member: Member, declaredNullable: boolean, hints: Hints = {}): Presence {
  const { property, metadata, param, rules } = member;
  const conditions = metadata
    .filter(({ type }) => type === ValidationTypes.CONDITIONAL_VALIDATION)
    .map(({ constraints }) => constraints[0] as Condition)
    .concat(hints.condition ?? []);
  const simple = conditions.filter((condition) => PRESENT_VALUES.every((value) => ask(condition, property, value)));
  const skips = (value: unknown): boolean => simple.some((condition) => ask(condition, property, value) === false);
  const skipsOnlyNull = simple.some((test) => ask(test, property, null) === false && ask(test, property, undefined));
  const listsNull = rules.some(
    (rule) =>
      !rule.each &&
      builtInOf(rule)
        ?.values?.(rule.constraints as never)
        .includes(null),
  );
  const onlyEmpty = rules.some(({ name, isBuiltIn }) => isBuiltIn && name === 'isEmpty');
  const isUnchecked = !hasRules(member);
  const isUpToRules = !isUnchecked && rules.every(mayPassNothing);

  const optional = param?.optional === true || skips(undefined) || onlyEmpty || (!!hints.mayBeAbsent && isUnchecked);
  // `o.lat !== undefined || o.lng !== undefined` reads another field only when this one is absent.
  const isExcusable = !optional && simple.some((condition) => ask(condition, property, undefined) === undefined);
  const conditional = simple.length < conditions.length || (!!hints.mayBeExcused && isExcusable);
  const pipePassesNull =
    skips(null) || (optional && isUnchecked && !param && !hasDecorator(member, ValidationTypes.NESTED_VALIDATION));
  const nullable =
    param?.nullable ??
    (listsNull ||
      skipsOnlyNull ||
      Object.values(param?.enum ?? {}).includes(null) ||
      (declaredNullable && (skips(null) || rules.length === 0 || param !== undefined)) ||
      (!!hints.mayBeNull && pipePassesNull));

  const judgesAbsent = isAboutClass(member) || (!optional && !!hints.mayBeAbsent && isUpToRules);
  const judgesNull =
    !nullable && param?.nullable !== false && !!hints.mayBeNull && (conditional || (isUpToRules && declaredNullable));
  return {
    optional,
    nullable: nullable || judgesNull,
    conditions,
    conditional,
    leftToRules: [...(judgesAbsent ? [undefined] : []), ...(judgesNull ? [null] : [])],
  };
}

/** False when `ValidationPipe` has no rule to run, and so would pass a missing value. */
export const hasRules = (member: Member): boolean =>
  hasDecorator(member, ValidationTypes.CUSTOM_VALIDATION) || hasDecorator(member, ValidationTypes.IS_DEFINED);

export const hasOnlyCustomRules = ({ rules }: Member): boolean =>
  rules.length > 0 && !rules.some(({ isBuiltIn }) => isBuiltIn);

/** A class decorator may register a rule with no property. */
export const isAboutClass = ({ property }: Member): boolean => !property;

const mayPassNothing = ({ isBuiltIn, name, condition }: Rule): boolean =>
  !isBuiltIn || condition !== undefined || name === 'notEquals' || name === 'isNotIn';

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
