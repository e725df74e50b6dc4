import type { StandardResult } from '@countersign/core/internal';
import type { Class, Injected, Settings } from '../model/types.js';
import { build } from './build-instance.js';
import { planOf } from './plan.js';
import type { PathIssue, Reading } from './reading.js';
import { runRules, type Finding } from './run-rules.js';

type Outcome = StandardResult<object> | Promise<StandardResult<object>>;

/** Checks the types, builds the instance, and runs the rules. Returns a promise only when a rule does. */
export function validate(type: Class, settings: Settings, json: unknown, injected?: Injected): Outcome {
  const value = planOf(type, settings)?.(json);
  return value ? { value } : validateInFull(type, settings, json, injected);
}

/** The general path: it knows every feature, and it alone refuses. */
export function validateInFull(type: Class, settings: Settings, json: unknown, injected?: Injected): Outcome {
  const reading: Reading = { settings, issues: [], instances: new Map() };
  const value = build({ kind: 'dto', type }, json, [], reading) as object;
  const findings = runRules(reading.instances, injected);
  const conclude = (settled: readonly Finding[]): StandardResult<object> => {
    const found = settled.filter((finding) => finding !== undefined);
    const issues = distinct([...reading.issues, ...found.filter((finding) => 'message' in finding)]);
    // Issues come first: a rule that reads another field often throws because that field is the wrong one.
    if (issues.length > 0) return { issues };
    const failure = found.find((finding) => 'error' in finding);
    if (failure) throw failure.error;
    return { value };
  };
  const isAsync = findings.some((finding) => finding instanceof Promise);
  return isAsync ? Promise.all(findings).then(conclude) : conclude(findings as Finding[]);
}

/** An object that a transform parses again is checked both as it was sent and as it comes back. */
function distinct(issues: readonly PathIssue[]): PathIssue[] {
  return [...new Map(issues.map((issue) => [JSON.stringify(issue), issue])).values()];
}
