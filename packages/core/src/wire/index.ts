export { wireArguments } from './wire-arguments.js';
export { wireCallIds } from './wire-call-ids.js';
export { wireName } from './wire-name.js';
export { wireTools, type WireTool, type WireTools } from './wire-tools.js';
