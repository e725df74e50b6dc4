export { mcpTools, type McpToolsOptions } from './client/mcp-tools.js';
export { createMcpHandler, type McpHandler } from './server/create-mcp-handler.js';
export type { McpHandlerOptions, StdioOptions } from './server/options.js';
export { serveStdio, type StdioServer } from './server/serve-stdio.js';
