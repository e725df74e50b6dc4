import type { JsonSchema, JsonValue } from '../json.js';
import { compileSchema } from './compiled-schema.js';
import { distinctIssues, findFaults } from './find-faults.js';
import type { Issue } from './types.js';

/** A plain check, without repairs. No issue means that the value fits. */
export function createValueChecker(schema: JsonSchema): (value: JsonValue) => readonly Issue[] {
  const compiled = compileSchema(schema);
  return (value) => distinctIssues(findFaults(compiled, value).faults);
}
