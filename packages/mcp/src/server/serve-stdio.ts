import { throwMissingPeer } from '@countersign/core/internal';
import type { ToolRuntime } from '@countersign/loop';
import { requirePrincipal } from '@countersign/loop/internal';
import { createServer } from './create-server.js';
import { checkStdioOptions, type StdioOptions } from './options.js';
import { loadSdk } from './sdk.js';
import { checkTools, createService } from './service.js';

export interface StdioServer {
  /** Resolves when the client has closed stdin, or after `close`. */
  readonly closed: Promise<void>;
  /** Stops serving, and cancels the calls that are running. It leaves the runtime open. */
  close(): Promise<void>;
}

/** Serves a runtime's tools on this process's stdin and stdout. It resolves once it is listening. */
export async function serveStdio(runtime: ToolRuntime, options: StdioOptions = {}): Promise<StdioServer> {
  checkStdioOptions(options);
  const service = createService(runtime, options);
  checkTools(service);
  const principal = options.principal === undefined ? undefined : requirePrincipal(options.principal, 'principal');
  const sdk = await loadSdk('serveStdio');
  const stdio = await import('@modelcontextprotocol/server/stdio').catch(
    throwMissingPeer('serveStdio', '@modelcontextprotocol/server'),
  );

  const transport = new stdio.StdioServerTransport();
  const handle = stdio.serveStdio(({ era }) => createServer(sdk, service, era, () => principal), { transport });
  const closed = new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = (): void => (onclose?.(), resolve());
  });
  return { closed, close: () => handle.close() };
}
