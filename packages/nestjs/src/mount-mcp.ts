import type { ToolRuntime } from '@countersign/loop';
import { createMcpHandler, type McpHandler, type McpHandlerOptions } from '@countersign/mcp';
import { mountHandler, type HttpAdapter, type MountOptions } from './mount-handler.js';

/** The default path is `/mcp`. */
export interface McpMountOptions extends MountOptions, Omit<McpHandlerOptions, 'authenticate'> {}

export function mountMcp(adapter: HttpAdapter, runtime: ToolRuntime, options: McpMountOptions): McpHandler {
  const { path, ...rest } = options;
  return mountHandler(adapter, 'mcp', options, (_, authenticate) =>
    createMcpHandler(runtime, { ...rest, authenticate }),
  );
}
