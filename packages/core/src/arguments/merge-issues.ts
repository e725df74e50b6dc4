import type { JsonValue } from '../json.js';
import type { StandardIssue } from '../schema/standard-schema.js';
import { shorten } from '../shorten.js';
import { distinctIssues, MAX_ISSUES, type Fault } from './find-faults.js';
import { formatPath } from './format-path.js';
import { withHint } from './spelling-hint.js';
import type { Issue } from './types.js';

const MAX_MESSAGE_CHARS = 400;
/** Shorter text turns up in a message by chance. */
const MIN_SECRET_CHARS = 4;

const isWithin = (path: string, outer: string): boolean =>
  outer === '' || path === outer || path.startsWith(`${outer}.`) || path.startsWith(`${outer}[`);

/** The schema's structural faults, then what the validator adds to them. */
export function mergeIssues(faults: readonly Fault[], reported: readonly StandardIssue[], sent: JsonValue): Issue[] {
  const structural = faults.filter((fault) => fault.structural);
  const added = new Map<string, Issue>();
  for (const issue of reported.slice(0, 10 * MAX_ISSUES)) {
    const { path, value } = locate(issue, sent);
    if (structural.some((fault) => isWithin(path, fault.path))) continue;
    // zod reports these two at the parent, and says less than the schema can.
    const isVague = 'code' in issue && (issue.code === 'invalid_union' || issue.code === 'unrecognized_keys');
    const better = isVague ? faults.filter((fault) => isWithin(fault.path, path)) : [];
    for (const fault of better) added.set(fault.path, added.get(fault.path) ?? fault);
    if (better.length > 0) continue;

    const message = withoutValue(issue.message, value);
    const earlier = added.get(path)?.message;
    const joined = earlier === undefined ? message : earlier.includes(message) ? earlier : `${earlier}; ${message}`;
    added.set(path, { path, message: shorten(joined, MAX_MESSAGE_CHARS) });
  }
  for (const { path, hint } of faults) {
    const message = added.get(path)?.message;
    if (hint && message?.includes(hint) === false) added.set(path, { path, message: withHint(message, hint) });
  }
  const issues = distinctIssues([...structural, ...added.values()]);
  return issues.length > 0 ? issues : [{ path: '', message: 'refused by the validator, which gave no reason' }];
}

function locate({ path = [] }: StandardIssue, sent: JsonValue): { path: string; value: unknown } {
  let value: unknown = sent;
  const segments = path.map((step) => {
    const key = String(typeof step === 'object' ? step.key : step);
    const isIndex = /^\d+$/.test(key) && (value === undefined ? typeof step === 'number' : Array.isArray(value));
    value = typeof value === 'object' && value && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined;
    return isIndex ? Number(key) : key;
  });
  return { path: formatPath(segments), value };
}

/** Some validators put the value in their message. */
function withoutValue(message: string, value: unknown): string {
  if (typeof value !== 'string' || value.length < MIN_SECRET_CHARS) return message;
  const isWordPart = (character = ''): boolean => /[\p{L}\p{N}_]/u.test(character);
  return message.replaceAll(value, (found: string, at: number) =>
    isWordPart(message[at - 1]) || isWordPart(message[at + found.length]) ? found : '(the value)',
  );
}
