import type { Principal } from '@countersign/core';
import type { McpHttpHandler, ServerContext } from '@modelcontextprotocol/server';
import { createServer } from './create-server.js';
import { httpError } from './http-error.js';
import type { Sdk } from './sdk.js';
import type { Service } from './service.js';
import { Sessions } from './sessions.js';

/** Each request brings its own principal, so a role that is taken away does not live on in a session. */
function principalOf(ctx: ServerContext): Principal {
  const principal = ctx.http?.authInfo?.extra?.principal;
  if (!principal) throw new Error('An MCP request reached its handler without its principal.');
  return principal as Principal;
}

/** Streamable HTTP, for requests that have been authenticated. */
export class Endpoint {
  private readonly stateless: McpHttpHandler;
  private readonly sessions: Sessions;

  constructor(
    private readonly sdk: Sdk,
    service: Service,
    private readonly limits: { readonly maxBodyBytes: number; readonly maxSessions: number },
  ) {
    this.stateless = sdk.createMcpHandler(({ era }) => createServer(sdk, service, era, principalOf));
    this.sessions = new Sessions(sdk, limits.maxSessions, () => createServer(sdk, service, 'legacy', principalOf));
  }

  async serve(request: Request, principal: Principal): Promise<Response> {
    const parsedBody = request.method === 'POST' ? await this.bodyOf(request) : undefined;
    if (parsedBody instanceof Response) return parsedBody;
    const authInfo = { token: '', clientId: String(principal.id), scopes: [], extra: { principal } };
    const options = { authInfo, parsedBody };

    if (await this.sdk.isLegacyRequest(request, parsedBody)) {
      const id = request.headers.get('mcp-session-id');
      // Nothing is ever sent outside a request, so a standing stream would only hold a connection.
      if (request.method === 'GET') return httpError(405, 'Method not allowed.', -32000, { allow: 'POST, DELETE' });
      if (id !== null) return this.sessions.serve(id, principal, request, options);
      const begun =
        this.sdk.isInitializeRequest(parsedBody) && (await this.sessions.begin(principal, request, options));
      if (begun) return begun;
    }
    return this.stateless.fetch(request, options);
  }

  async close(): Promise<void> {
    await Promise.all([this.stateless.close(), this.sessions.close()]);
  }

  private async bodyOf(request: Request): Promise<unknown> {
    const { maxBodyBytes } = this.limits;
    if (!this.sdk.isJsonContentType(request.headers.get('content-type'))) {
      return httpError(415, 'Content-Type must be application/json.');
    }
    if (request.bodyUsed)
      throw new Error('createMcpHandler: the body has been read already. Read request.clone() instead.');
    try {
      const body = await this.sdk.readRequestBody(request, maxBodyBytes);
      return body.tooLarge ? httpError(413, `The body is over ${maxBodyBytes} bytes.`) : JSON.parse(body.text);
    } catch {
      return httpError(400, 'Parse error: the body is not JSON.', -32700);
    }
  }
}
