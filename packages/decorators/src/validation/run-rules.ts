import { hasOnlyCustomRules, isAboutClass } from '../model/presence.js';
import type { Injected, Member, Presence, Rule } from '../model/types.js';
import type { Built, Path, PathIssue } from './reading.js';

/** An issue, an exception from the application's own rule, or nothing when the rule passed. */
export type Finding = PathIssue | { readonly error: unknown } | undefined;

type Findings = (Finding | Promise<Finding>)[];

const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === 'function';

/**
 * Runs class-validator's rules on each instance. Its own executor is not used: `validateSync` passes over async
 * rules, `validate` is never synchronous, and both write the value into messages. Never throws or rejects.
 */
export function runRules(instances: ReadonlyMap<object, Built>, injected?: Injected): Findings {
  const findings: Findings = [];
  for (const [instance, { model, path, broken }] of instances) {
    for (const member of [...model.fields, ...model.derived]) {
      if (broken.has(member.property)) continue;
      try {
        const at = isAboutClass(member) ? path : [...path, member.name];
        for (const finding of checkMember(instance, member, at, injected)) findings.push(finding);
      } catch (error) {
        findings.push({ error });
      }
    }
  }
  return findings;
}

function checkMember(instance: object, member: Member & Presence, path: Path, injected?: Injected): Findings {
  const value: unknown = Reflect.get(instance, member.property);
  const isJudged = member.leftToRules.includes(value);
  if (!isJudged && ((value == null && member.optional) || (value === null && member.nullable))) return [];
  if (!member.conditions.every((condition) => condition(instance, value))) return [];
  // Under a condition, a custom rule may be content with no value.
  const isLeftToRules = member.conditional && hasOnlyCustomRules(member);
  if (value === undefined && !isJudged && !isLeftToRules) return [{ path, message: 'is required' }];
  const findings: Findings = [];
  const targetName = instance.constructor.name;
  for (const rule of member.rules.filter(({ condition }) => !condition || condition(instance, value))) {
    const constraints = rule.constraints as unknown[];
    const args = { value, object: instance, property: member.property, targetName, constraints };
    for (const [subject, at] of subjectsOf(rule, value, path)) {
      const finding = judge(
        () => rule.test(subject, args, injected),
        () => ({ path: at, message: rule.message(args, injected) }),
      );
      if (finding) findings.push(finding);
    }
  }
  return findings;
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
