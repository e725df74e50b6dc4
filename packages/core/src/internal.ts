// For the other @countersign packages of the same version. Applications must not import it: it carries no promise.
export type { ArgumentReader, ReadOptions, ReadResult } from './arguments/types.js';
export { messageOf } from './errors.js';
export { canonicalJson, cloneJson, deepFreeze, isObject, isPlainObject, setOwn } from './json.js';
export { DEFAULT_LIMITS, LONGEST_TIMER_MS } from './limits.js';
export { CONSTRAINTS, provideClassSupport, SCHEMA, TOOLS, type Constraints } from './providers.js';
export { findMarks, type MarkedPlace } from './schema/find-marks.js';
export { resolveSchema, type ResolvedSchema } from './schema/normalize-schema.js';
export { branchesOf, fieldNamesOf, resolveLocalRef } from './schema/object-root.js';
export { mapSubschemas, subschemasOf } from './schema/walk.js';
export type { StandardIssue, StandardResult, Validator } from './schema/standard-schema.js';
export { functionIdsOf, isPolicyClass, layersOf, type PolicyFunction } from './tool/approval.js';
export { collectTools, requireTools, toolMethodsOf, withApprovals } from './tool/collect-tools.js';
export type { GrantedApproval } from './tool/context.js';
export { bindingOf, defineToolAt, toTool, type Binding } from './tool/define-tool.js';
export { parseDuration } from './tool/duration.js';
export { declareApproval, declaredApprovals, declareMethodTool, placeOf } from './tool/method-tools.js';
export { definitionsOf, recordFunction, type MethodDefinition } from './tool/method-tools.js';
export type { ApprovalLayer, FunctionRef } from './tool/spec.js';
export { findRounded, wireArguments, wireCallIds, wireName, wireTools, type WireTools } from './wire/index.js';
export { providerProblems, TOOL_TARGETS, type WireTarget } from './wire/index.js';
export {
  argumentsText,
  createArgumentReader,
  createValueChecker,
  describeIssues,
  formatPath,
  joinIssues,
  nearestName,
  sameArguments,
} from './arguments/index.js';
export { classSupport } from './providers.js';
export { encodeResult, shorten, truncateResult, type EncodedResult } from './results/encode-result.js';
export { EncodingError, kindOf, toJsonValue } from './results/to-json-value.js';
export { isDelegation } from './results/delegation.js';
export { toolkitOf, toolkitSetupOf, toolsOfToolkit, type ToolkitSetup } from './tool/toolkit.js';
export { loadPeer, missingPeer } from './load-peer.js';
export { checkOptions, optionMistakes } from './options/check-options.js';
export { is, type OptionRule, type OptionRules } from './options/rules.js';
export { snakeCase } from './tool/snake-case.js';
