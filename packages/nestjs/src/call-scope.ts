import { AsyncLocalStorage } from 'node:async_hooks';
import type { Principal, ToolSpec } from '@countersign/core';
import type { ArgumentsHost, ExecutionContext, Type } from '@nestjs/common';
import { ContextIdFactory, type ContextId, type ModuleRef } from '@nestjs/core';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import { REQUEST_CONTEXT_ID } from '@nestjs/core/router/request/request-constants.js';

/** What guards, interceptors and `REQUEST` get for a tool call. It never holds the arguments, or a credential. */
export interface ToolRequest {
  /** A copy of the requester. */
  user: Principal | undefined;
  readonly tool: ToolSpec;
  readonly method: 'POST';
  readonly url: string;
  readonly headers: Record<string, undefined>;
  readonly body: Record<string, undefined>;
  readonly params: Record<string, undefined>;
  readonly query: Record<string, undefined>;
}

/** Where a tool is declared, which is where `Reflector` looks. */
export interface Site {
  readonly place: string;
  readonly type: Type;
  readonly method: (...args: never[]) => unknown;
  /** For an override that does not repeat its parent's metadata: the method with only its own. Guards must allow both. */
  readonly asOverridden?: Site;
}

// A symbol, so that no client can forge it.
const TOOL_CALL = Symbol.for('countersign.toolCall');
const CREDENTIALS = new Set<unknown>(['authorization', 'cookie', 'x-api-key']);

/** Tells a tool call from a real request, given an `ExecutionContext` or the injected `REQUEST`. */
export function isToolCall(contextOrRequest: object): boolean {
  const host = contextOrRequest as Partial<ArgumentsHost>;
  const request: unknown = typeof host.getArgByIndex === 'function' ? host.getArgByIndex(0) : contextOrRequest;
  return typeof request === 'object' && request !== null && TOOL_CALL in request;
}

/** Nest's request scope for one tool call: a request object, and the scoped providers that were made for it. */
export class CallScope {
  // Never from the app's strategy for durable providers: that keys on headers, and would put every tenant in one tree.
  readonly contextId: ContextId = ContextIdFactory.create();
  readonly request: ToolRequest;
  readonly instances = new Map<unknown, Promise<object>>();
  /** How often something has looked for a header that authenticates. */
  credentialReads = 0;
  private readonly response = silentResponse();

  constructor(
    readonly tool: ToolSpec,
    readonly principal: Principal | undefined,
    readonly callId: string | undefined,
  ) {
    const header = (name: string | symbol): undefined => {
      if (CREDENTIALS.has(String(name).toLowerCase())) this.credentialReads++;
    };
    const url = `/tools/${tool.name}`;
    const request = {
      user: principal && (JSON.parse(JSON.stringify(principal)) as Principal),
      tool,
      method: 'POST' as const,
      url,
      originalUrl: url,
      path: url,
      headers: new Proxy({}, { get: (target, name) => header(name) ?? Reflect.get(target, name) }),
      body: {},
      params: {},
      query: {},
      cookies: {},
      get: header,
      header,
      [TOOL_CALL]: true,
      [REQUEST_CONTEXT_ID]: this.contextId,
    };
    this.request = request;
  }

  contextAt({ type, method }: Site): ExecutionContext {
    return new ExecutionContextHost([this.request, this.response, undefined], type, method);
  }
}

/** Lets a guard or interceptor set a header or a status, which is discarded. */
function silentResponse(): object {
  const response: Record<string, unknown> = { statusCode: 200, locals: {}, getHeader: () => undefined };
  for (const setter of ['setHeader', 'removeHeader', 'header', 'set', 'status', 'code'])
    response[setter] = () => response;
  return response;
}

export class CallScopes {
  private readonly storage = new AsyncLocalStorage<CallScope>();

  constructor(private readonly moduleRef: ModuleRef) {}

  open(tool: ToolSpec, principal: Principal | undefined, callId?: string): CallScope {
    const scope = new CallScope(tool, principal, callId);
    this.moduleRef.registerRequestByContextId(scope.request, scope.contextId);
    return scope;
  }

  run<T>(scope: CallScope, work: () => T): T {
    return this.storage.run(scope, work);
  }

  /** The scope of the check in progress, if that is of this tool and this very principal. */
  current(tool: ToolSpec, principal: Principal | undefined): CallScope | undefined {
    const scope = this.storage.getStore();
    return scope?.tool === tool && scope.principal === principal ? scope : undefined;
  }

  /** For validators and policies, which the runtime calls only within a check. */
  require(tool: ToolSpec): CallScope {
    const scope = this.storage.getStore();
    if (scope?.tool.bindingId === tool.bindingId) return scope;
    throw new Error(`${tool.name} was checked outside a call, so its providers cannot be resolved.`);
  }
}
