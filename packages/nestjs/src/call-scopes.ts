import { AsyncLocalStorage } from 'node:async_hooks';
import { CountersignError, type Principal, type ToolSpec } from '@countersign/core';
import { isObject } from '@countersign/core/internal';
import type { Check } from '@countersign/loop/internal';
import type { ModuleRef } from '@nestjs/core';
import { CallScope } from './call-scope.js';
import { isRefusal } from './http-errors.js';
import type { CountersignOptions } from './options.js';
import { addFields, type RequestFields } from './tool-request.js';

/** Undefined if the app says that the user is gone. */
type Fields = Promise<RequestFields | undefined>;

/** A check in progress. */
export interface OpenCheck extends Check {
  /** In which its validators, policies and handler run. A route's guards bring their own. */
  scope?: CallScope;
  fields?: Fields;
  /** A rate limit has been asked about the call. */
  isCounted?: boolean;
}

// One for all apps, because each that has been used slows every later promise, and a test suite starts many apps.
const storage = new AsyncLocalStorage<OpenCheck>();

/** Opens request scopes, and knows which one belongs to the check in progress. */
export class CallScopes {
  /** Listing asks about every tool at once. They share one answer of the `request` option. */
  private readonly loading = new WeakMap<Principal, Fields>();

  constructor(
    private readonly moduleRef: ModuleRef,
    private readonly requestOption: CountersignOptions['request'],
  ) {
    if (requestOption === undefined || typeof requestOption === 'function') return;
    const message = 'CountersignModule: request must be a function, as in (principal) => ({ user, headers }).';
    throw new CountersignError('invalid_setup', message);
  }

  runCheck<T>(check: Check, work: () => T): T {
    return storage.run({ ...check }, work);
  }

  /** The check in progress, if that is of this tool and this very principal. */
  current(tool: ToolSpec, principal: Principal | undefined): OpenCheck | undefined {
    const check = storage.getStore();
    return check?.tool === tool && check.principal === principal ? check : undefined;
  }

  /** A scope without the fields of the `request` option. */
  openBare(tool: ToolSpec, principal: Principal | undefined, callId?: string): CallScope {
    const scope = new CallScope(tool, principal, callId);
    this.moduleRef.registerRequestByContextId(scope.request, scope.contextId);
    return scope;
  }

  /** Undefined if the app says that the user is gone. */
  async open(tool: ToolSpec, principal: Principal | undefined, callId?: string): Promise<CallScope | undefined> {
    const fields = principal && this.requestOption ? await this.fieldsFor(principal) : {};
    if (!fields) return undefined;
    const scope = this.openBare(tool, principal, callId);
    addFields(scope.request, fields);
    return scope;
  }

  /** For validators and policies, which the runtime calls only within a check. */
  async require(tool: ToolSpec): Promise<CallScope> {
    const check = storage.getStore();
    if (check?.tool.bindingId !== tool.bindingId) {
      throw new Error(`${tool.name} was checked outside a call, so its providers cannot be resolved.`);
    }
    const { principal, callId } = check;
    // A call has its scope from the guards. Without one this is a review, and an approver can still reject the request
    // of a user who is gone.
    return (check.scope ??= (await this.open(tool, principal, callId)) ?? this.openBare(tool, principal, callId));
  }

  private fieldsFor(principal: Principal): Fields {
    const check = storage.getStore();
    if (check?.principal === principal) return (check.fields ??= this.load(principal));
    const fields = this.loading.get(principal) ?? this.load(principal).finally(() => this.loading.delete(principal));
    this.loading.set(principal, fields);
    return fields;
  }

  private async load(principal: Principal): Fields {
    try {
      const fields = await this.requestOption!(JSON.parse(JSON.stringify(principal)) as Principal);
      return isObject(fields) && !('user' in fields && fields.user == null) ? fields : undefined;
    } catch (error) {
      if (isRefusal(error)) return undefined;
      throw error;
    }
  }
}
