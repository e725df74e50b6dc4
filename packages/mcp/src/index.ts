export { mcpTools, type McpToolsOptions } from './client/mcp-tools.js';
export { createMcpHandler, type McpHandler, type McpHandlerOptions } from './server/create-mcp-handler.js';
export { serveStdio, type StdioOptions, type StdioServer } from './server/serve-stdio.js';
