import type { Principal, ToolSpec } from '@countersign/core';
import type { ArgumentsHost } from '@nestjs/common';

/** What guards, interceptors, parameter decorators and `REQUEST` get for a tool call. */
export interface ToolRequest {
  /** A copy of the requester, unless the module's `request` option gives another. */
  user: Principal | undefined;
  readonly tool: ToolSpec;
  /** A route's own method and URL. For any other tool, `POST` and `/tools/<name>`. */
  readonly method: string;
  readonly url: string;
  /** Only those of the `request` option. An argument is never a header. */
  readonly headers: Record<string, string | string[] | undefined>;
  /** On a route, these three hold the arguments. For any other tool they are empty. */
  readonly body: Record<string, unknown>;
  readonly params: Record<string, unknown>;
  readonly query: Record<string, unknown>;
}

/** What the app's guards and decorators expect on a request, and a tool call lacks. */
export interface RequestFields {
  /** Takes the place of the principal. `null` or `undefined` says that the user is gone, and refuses the call. */
  readonly user?: unknown;
  readonly headers?: Readonly<Record<string, string | readonly string[] | undefined>>;
  /** Any other field, such as `session` or `ip`. */
  readonly [field: string]: unknown;
}

// A symbol, so that no client can forge it.
const TOOL_CALL = Symbol.for('countersign.toolCall');
const CREDENTIALS = new Set(['authorization', 'cookie', 'x-api-key']);
/** These say what is being called. If the app set them, a guard would judge something other than what runs. */
const OF_THE_CALL = ['tool', 'method', 'url', 'originalUrl', 'path', 'route', 'params', 'query', 'body'];
const RESPONSE_SETTERS = `setHeader removeHeader header headers set append status code type contentType location vary
  redirect attachment cookie setCookie clearCookie`.split(/\s+/);

/** Tells a tool call from a real request, given an `ExecutionContext` or the injected `REQUEST`. */
export function isToolCall(contextOrRequest: object): boolean {
  const host = contextOrRequest as Partial<ArgumentsHost>;
  const request: unknown = typeof host.getArgByIndex === 'function' ? host.getArgByIndex(0) : contextOrRequest;
  return typeof request === 'object' && request !== null && TOOL_CALL in request;
}

/** `onMissingCredential` is called when something looks for a header that authenticates, and finds none. */
export function createRequest(
  tool: ToolSpec,
  principal: Principal | undefined,
  onMissingCredential: () => void,
): ToolRequest {
  const headers = new Proxy<ToolRequest['headers']>(
    {},
    {
      get(target, name): unknown {
        if (!(name in target) && CREDENTIALS.has(String(name).toLowerCase())) onMissingCredential();
        return Reflect.get(target, name);
      },
    },
  );
  const header = (name: string): unknown => headers[name.toLowerCase()];
  const url = `/tools/${tool.name}`;
  const request = {
    user: principal && (JSON.parse(JSON.stringify(principal)) as Principal),
    tool,
    method: 'POST',
    url,
    originalUrl: url,
    path: url,
    headers,
    body: {},
    params: {},
    query: {},
    cookies: {},
    get: header,
    header,
    [TOOL_CALL]: true,
  };
  return request;
}

export function addFields(request: ToolRequest, { headers = {}, ...fields }: RequestFields): void {
  const taken = OF_THE_CALL.find((name) => name in fields);
  if (taken) {
    throw new TypeError(`CountersignModule: request() gave "${taken}", which comes from the call itself. Remove it.`);
  }
  Object.assign(request, fields);
  for (const [name, value] of Object.entries(headers)) {
    if (value !== undefined) request.headers[name.toLowerCase()] = typeof value === 'object' ? [...value] : `${value}`;
  }
}

/** Lets the app set a header, a cookie or a status, which is discarded. */
export function silentResponse(request: ToolRequest): object {
  // Express has the request as `req`, and Fastify as `request`.
  const response: Record<string, unknown> = {
    req: request,
    request,
    statusCode: 200,
    locals: {},
    getHeader: () => undefined,
  };
  for (const setter of RESPONSE_SETTERS) response[setter] = () => response;
  return response;
}
