import type { StandardResult } from '@countersign/core/internal';
import type { Class, Injected } from '../model/types.js';
import { build, type Reading } from './build-instance.js';
import { runRules, type Finding } from './run-rules.js';

/** Checks the types, builds the instance, and runs the rules. Returns a promise only when a rule does. */
export function validate(
  type: Class,
  json: unknown,
  injected?: Injected,
): StandardResult<object> | Promise<StandardResult<object>> {
  const reading: Reading = { issues: [], instances: new Map() };
  const value = build({ kind: 'dto', type }, json, [], reading) as object;
  const findings = [...reading.instances].flatMap(([instance, built]) => runRules(instance, built, injected));
  const conclude = (settled: readonly Finding[]): StandardResult<object> => {
    const found = settled.filter((finding) => finding !== undefined);
    const issues = [...reading.issues, ...found.filter((finding) => 'message' in finding)];
    // Issues come first: a rule that reads another field often throws because that field is the wrong one.
    if (issues.length > 0) return { issues };
    const failure = found.find((finding) => 'error' in finding);
    if (failure) throw failure.error;
    return { value };
  };
  const isAsync = findings.some((finding) => finding instanceof Promise);
  return isAsync ? Promise.all(findings).then(conclude) : conclude(findings as Finding[]);
}
