import { CountersignError } from '@countersign/core';
import { kindOf } from '@countersign/core/internal';
import type { Caller, ToolRuntime } from '@countersign/loop';
import { requirePrincipal } from '@countersign/loop/internal';
import { originCheck, type OriginOptions } from './check-origin.js';
import { Endpoint } from './endpoint.js';
import { httpError } from './http-error.js';
import { loadSdk } from './sdk.js';
import { createService, type ServerOptions } from './service.js';

type Authenticated = Caller | Response | null | undefined;

export interface McpHandlerOptions extends ServerOptions, OriginOptions {
  /** Says who sent a request. Nothing means 401, and a `Response` is sent as it is. */
  readonly authenticate: (request: Request) => Authenticated | Promise<Authenticated>;
  /** Default: 4 MiB. */
  readonly maxBodyBytes?: number;
  /** Sessions of revision 2025-11-25 in this process. Further clients are served without one. Default: 1,000. */
  readonly maxSessions?: number;
}

export interface McpHandler {
  (request: Request): Promise<Response>;
  /** Ends the sessions, and cancels the calls that are running. It leaves the runtime open. */
  close(): Promise<void>;
}

function insist(holds: boolean, message: string): void {
  if (!holds) throw new CountersignError('invalid_setup', `createMcpHandler: ${message}`);
}

// Some servers replace the global `Response` with a class of their own.
const isResponse = (value: unknown): value is Response => value instanceof Response || kindOf(value) === 'Response';

/** Serves a runtime's tools over Streamable HTTP, at whatever path it is mounted. */
export function createMcpHandler(runtime: ToolRuntime, options: McpHandlerOptions): McpHandler {
  insist(
    typeof options?.authenticate === 'function',
    'authenticate is required. Give a function from a Request to its principal.',
  );
  const { maxBodyBytes = 4 * 1024 * 1024, maxSessions = 1000 } = options;
  insist(Number.isSafeInteger(maxBodyBytes) && maxBodyBytes > 0, 'maxBodyBytes must be a whole number above zero.');
  insist(Number.isSafeInteger(maxSessions) && maxSessions >= 0, 'maxSessions must be a whole number, zero or above.');
  const whyRefused = originCheck(options);
  const service = createService(runtime, options);
  let loading: Promise<Endpoint> | undefined;
  let isClosed = false;

  async function load(): Promise<Endpoint> {
    const sdk = await loadSdk('createMcpHandler', () => import('@modelcontextprotocol/server'));
    return new Endpoint(sdk, service, { maxBodyBytes, maxSessions });
  }

  async function serve(request: Request): Promise<Response> {
    const why = whyRefused(request);
    if (why) return httpError(403, why);
    const caller = await options.authenticate(request);
    if (isResponse(caller)) return caller;
    if (!caller) return httpError(401, 'Authentication is required.', -32000, { 'www-authenticate': 'Bearer' });
    const principal = requirePrincipal(caller, 'The result of authenticate');
    const endpoint = await (loading ??= load());
    return isClosed ? httpError(503, 'This server is closed.') : endpoint.serve(request, principal);
  }

  const handler = (request: Request): Promise<Response> =>
    serve(request).catch((error: unknown) => httpError(500, `Internal error (${service.env.report(error)}).`, -32603));

  return Object.assign(handler, {
    async close(): Promise<void> {
      isClosed = true;
      await (await loading?.catch(() => undefined))?.close();
    },
  });
}
