export { ToolRuntime } from '@countersign/loop';
export { isToolCall, type ToolRequest } from './call-scope.js';
export { CountersignModule } from './countersign-module.js';
export type { InboxMountOptions } from './mount-inbox.js';
export type { CountersignOptions } from './options.js';
export type { McpMountOptions } from './mount-mcp.js';
