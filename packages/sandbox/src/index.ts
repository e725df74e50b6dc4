export { bubblewrapSandbox, type BubblewrapSandboxOptions } from './bubblewrap-sandbox.js';
export { checkOperation } from './check-operation.js';
export { localSandbox, type LocalSandboxOptions } from './local-sandbox.js';
export { workspaceTools, type RunInput, type WorkspaceToolsOptions } from './workspace-tools.js';
