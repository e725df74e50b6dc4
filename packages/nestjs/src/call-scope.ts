import type { Principal, ToolSpec } from '@countersign/core';
import type { ExecutionContext, Type } from '@nestjs/common';
import { ContextIdFactory, type ContextId } from '@nestjs/core';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import { REQUEST_CONTEXT_ID } from '@nestjs/core/router/request/request-constants.js';
import { createRequest, silentResponse, type ToolRequest } from './tool-request.js';

/** Where a tool is declared, which is where `Reflector` looks. */
export interface Site {
  readonly place: string;
  readonly type: Type;
  readonly method: (...args: never[]) => unknown;
  /** For an override that does not repeat its parent's metadata: the method with only its own. Guards must allow both. */
  readonly asOverridden?: Site;
}

/** Nest's request scope for one tool call: a request object, and the scoped providers that were made for it. */
export class CallScope {
  // Never from the app's strategy for durable providers: that keys on headers, and would put every tenant in one tree.
  readonly contextId: ContextId = ContextIdFactory.create();
  readonly request: ToolRequest;
  readonly response: object;
  readonly instances = new Map<unknown, Promise<object>>();
  /** How often something has looked for a header that authenticates, and found none. */
  credentialReads = 0;

  constructor(
    readonly tool: ToolSpec,
    readonly principal: Principal | undefined,
    readonly callId: string | undefined,
  ) {
    this.request = createRequest(tool, principal, () => this.credentialReads++);
    this.response = silentResponse(this.request);
    Object.assign(this.request, { [REQUEST_CONTEXT_ID]: this.contextId });
    Object.defineProperty(this.request, 'res', { value: this.response, writable: true });
  }

  contextAt({ type, method }: Site, request: ToolRequest = this.request): ExecutionContext {
    const response = request === this.request ? this.response : silentResponse(request);
    // GqlExecutionContext looks for `req` on the second argument or on the third, depending on its version.
    return new ExecutionContextHost([request, response, { req: request, res: response }], type, method);
  }
}
