import { nearestName } from '../arguments/nearest-name.js';
import { CountersignError, type ErrorCode } from '../errors.js';
import { isObject } from '../json.js';
import { shorten } from '../shorten.js';
import { snakeCase } from '../tool/snake-case.js';
import type { OptionRules } from './rules.js';

export interface CheckSettings {
  /** Throws a `CountersignError` with this code. Without it, a `TypeError`. */
  readonly code?: ErrorCode;
  /**
   * The options that restrict access. With this list, an unknown option is a mistake only if it resembles one of them,
   * and any other is ignored with one warning. Without it, every unknown option is a mistake.
   */
  readonly warnUnlessNear?: readonly string[];
}

const MAX_NAME_CHARS = 64;
/** Options may be spread from a request, whose keys have no end. */
const MAX_WARNINGS = 1000;
/** Common names that end as `agent` and `key` do, and mean something else. */
const UNRELATED = /^(user|https?)Agent$|^apiKey$/;
const warned = new Set<string>();

/** Throws one error that starts with `place` and lists every mistake. Options that are left out count as `{}`. */
export function checkOptions(
  place: string,
  options: unknown = {},
  rules: OptionRules,
  { code, warnUnlessNear }: CheckSettings = {},
): void {
  const mistakes = findMistakes(options, rules, '', (name) => {
    if (!warnUnlessNear) return true;
    if (warnUnlessNear.some((option) => resembles(name, option))) return true;
    warnOnce(place, name, rules);
    return false;
  });
  if (mistakes.length === 0) return;
  const message = `${place}: ${mistakes.join('\n')}`;
  throw code ? new CountersignError(code, message) : new TypeError(message);
}

/** Every mistake, for a caller that has more to add. `path` names nested options, as in `limits.maxSteps must be …`. */
export function optionMistakes(options: unknown, rules: OptionRules, path = ''): string[] {
  return findMistakes(options, rules, path, () => true);
}

function findMistakes(
  options: unknown,
  rules: OptionRules,
  path: string,
  refusesUnknown: (name: string) => boolean,
): string[] {
  if (!isObject(options)) return [`${path || 'the options'} must be an object.`];
  const mistakes: string[] = [];
  for (const name of Object.keys(options)) {
    if (!Object.hasOwn(rules, name) && refusesUnknown(name)) mistakes.push(describeUnknown(name, rules, path));
  }
  for (const name of Object.keys(rules)) {
    const [test, expected, isRequired] = rules[name]!;
    const value = options[name];
    if (value === undefined ? !isRequired : test(value)) continue;
    const problem = value === undefined ? 'is required. It must be' : 'must be';
    mistakes.push(`${path && `${path}.`}${name} ${problem} ${expected}.`);
  }
  return mistakes;
}

function resembles(name: string, option: string): boolean {
  if (UNRELATED.test(name)) return false;
  if (option.length > 3) return nearestName(name, [option]) !== undefined;
  // One changed letter makes another word of a name this short: `foo` is no attempt at `for`, but `fro` and `forUser` are.
  const letters = (word: string): string => [...word.replace(/s$/, '')].sort().join('');
  return snakeCase(name)
    .split(/[_-]/)
    .some((word) => letters(word) === letters(option));
}

function describeUnknown(name: string, rules: OptionRules, path: string): string {
  const names = Object.keys(rules);
  const meant = nearestName(name, names);
  return [
    `${path ? `${path} has` : 'there is'} no option ${JSON.stringify(shorten(name, MAX_NAME_CHARS))}.`,
    ...(meant ? [`Did you mean "${meant}"?`] : []),
    `The options are ${names.join(', ')}.`,
  ].join(' ');
}

function warnOnce(place: string, name: string, rules: OptionRules): void {
  const key = `${place} ${shorten(name, MAX_NAME_CHARS)}`;
  if (warned.has(key) || warned.size >= MAX_WARNINGS) return;
  warned.add(key);
  process.emitWarning(`${place}: ${describeUnknown(name, rules, '')} It is ignored.`, 'CountersignWarning');
}
