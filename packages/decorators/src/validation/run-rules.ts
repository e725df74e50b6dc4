import type { Injected, Member, Presence, Rule } from '../model/types.js';
import type { Built, Path, PathIssue } from './build-instance.js';

/** An issue, an exception from the application's own rule, or nothing when the rule passed. */
export type Finding = PathIssue | { readonly error: unknown } | undefined;

const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';

/**
 * Runs class-validator's rules on one instance. Its own executor is not used: `validateSync` passes over async
 * rules, `validate` is never synchronous, and both write the value into messages. Never throws or rejects.
 */
export function runRules(
  instance: object,
  { model, path, broken }: Built,
  injected?: Injected,
): (Finding | Promise<Finding>)[] {
  return [...model.fields, ...model.derived].flatMap((member) => {
    if (broken.has(member.property)) return [];
    try {
      return checkMember(instance, member, [...path, member.name], injected);
    } catch (error) {
      return [{ error }];
    }
  });
}

function checkMember(
  instance: object,
  member: Member & Presence,
  path: Path,
  injected?: Injected,
): (Finding | Promise<Finding>)[] {
  const value: unknown = Reflect.get(instance, member.property);
  if ((value == null && member.optional) || (value === null && member.nullable)) return [];
  if (!member.conditions.every((condition) => condition(instance, value))) return [];
  // Under a condition, a custom rule may be content with no value.
  const isLeftToRules = member.conditional && member.rules.length > 0 && !member.rules.some((rule) => rule.isBuiltIn);
  if (value === undefined && !isLeftToRules) return [{ path, message: 'is required' }];
  return member.rules
    .filter(({ condition }) => !condition || condition(instance, value))
    .flatMap((rule) => {
      const args = {
        value,
        object: instance,
        property: member.property,
        targetName: instance.constructor.name,
        constraints: rule.constraints as unknown[],
      };
      return subjectsOf(rule, value, path).map(([subject, at]) =>
        judge(
          () => rule.test(subject, args, injected),
          () => ({ path: at, message: rule.message(args, injected) }),
        ),
      );
    });
}

function subjectsOf({ each }: Rule, value: unknown, path: Path): [subject: unknown, path: Path][] {
  if (each && value instanceof Map) return Array.from(value, ([key, item]) => [item, [...path, String(key)]]);
  if (each && (Array.isArray(value) || value instanceof Set)) {
    return Array.from(value as unknown[], (item, index) => [item, [...path, index]]);
  }
  return [[value, path]];
}

function judge(test: () => unknown, issue: () => PathIssue): Finding | Promise<Finding> {
  const conclude = (passed: unknown): Finding => (passed ? undefined : issue());
  try {
    const answer = test();
    return isThenable(answer)
      ? Promise.resolve(answer).then(conclude, (error: unknown) => ({ error }))
      : conclude(answer);
  } catch (error) {
    return { error };
  }
}
