export { bubblewrapSandbox, type BubblewrapSandboxOptions } from './bubblewrap-sandbox.js';
export { checkOperation } from './check-operation.js';
export { localSandbox, type LocalSandboxOptions } from './local-sandbox.js';
export { openSandbox } from './open-sandbox/open-sandbox.js';
export type { OpenSandboxOptions } from './open-sandbox/options.js';
export { workspaceTools, type WorkspaceToolsOptions } from './workspace-tools.js';
