export { findRounded } from './find-rounded.js';
export { TOOL_TARGETS, type WireTarget } from './targets.js';
export { wireArguments } from './wire-arguments.js';
export { wireCallIds } from './wire-call-ids.js';
export { wireName } from './wire-name.js';
export { providerProblems, wireTools, type ProviderProblem, type WireTool, type WireTools } from './wire-tools.js';
