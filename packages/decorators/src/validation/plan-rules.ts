import type { ValidationArguments } from 'class-validator';
import type { Class, Field, Rule } from '../model/types.js';

/** True only when every rule has passed. May throw. */
export type Check = (instance: Record<string, unknown>) => boolean;

/** What `runRules` does for built-in rules, without the paths and messages. */
export function planRules(type: Class, fields: readonly Field[]): Check {
  const checks = fields.map((field) => planField(type.name, field));
  return (instance) => {
    for (const check of checks) if (!check(instance)) return false;
    return true;
  };
}

function planField(targetName: string, { property, optional, nullable, conditions, rules }: Field): Check {
  const steps = rules.map(({ test, each, constraints }) => ({ test, each, constraints: constraints as unknown[] }));
  return (object) => {
    const value = object[property];
    if ((value == null && optional) || (value === null && nullable)) return true;
    for (const condition of conditions) if (!condition(object, value)) return true;
    if (value === undefined) return false;
    for (const { test, each, constraints } of steps) {
      const args = { value, object, property, targetName, constraints };
      if (each && (Array.isArray(value) || value instanceof Set || value instanceof Map)) {
        for (const item of value.values()) if (!passes(test, item, args)) return false;
      } else if (!passes(test, value, args)) return false;
    }
    return true;
  };
}

function passes(test: Rule['test'], subject: unknown, args: ValidationArguments): boolean {
  const answer = test(subject, args);
  if (answer === true) return true;
  // An application's async rule can bear a built-in name. The general path asks again, and waits.
  if (answer) Promise.resolve(answer).catch(() => undefined);
  return false;
}
