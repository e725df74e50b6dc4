import { ToolError, type ToolContext } from '@countersign/core';
import type { Binding } from '@countersign/core/internal';
import { StreamableFile, type NestInterceptor } from '@nestjs/common';
import type { Authorizer } from './authorize.js';
import type { CallScope } from './call-scope.js';
import { resolveAll } from './container.js';
import type { FoundMethod } from './discover-tools.js';
import { forModel, forModelIfRefusal } from './http-errors.js';
import { runInterceptors } from './interceptors.js';
import { handlerArguments } from './routes/handler-arguments.js';
import { valuesOf } from './routes/route-input.js';
import { isHttp } from './routes/route.js';
import { watchArguments } from './routes/watch-arguments.js';
import type { Serving } from './serving.js';

type Target = FoundMethod | ((input: unknown, ctx: ToolContext) => unknown);

interface Attempt {
  /** The handler with its receiver and its arguments. */
  invoke?: () => unknown;
  hasStarted?: true;
  thrown?: { readonly error: unknown };
}

/** Interceptors see the handler's own exception. The runtime sees a 4xx as a `ToolError`, whoever threw it. */
export function serveHandler(
  serving: Serving,
  authorizer: Authorizer,
  target: Target,
): Pick<Binding, 'handler' | 'intercept'> {
  const { site, route, services } = serving;
  const interceptors = serving.enhancers('interceptor');
  const attempts = new WeakMap<ToolContext, Attempt>();
  const watch = isHttp(route) ? watchArguments(route, site.place, services.logger) : undefined;
  return {
    async handler(_input: unknown, ctx) {
      const attempt = attempts.get(ctx)!;
      attempt.hasStarted = true;
      try {
        return withoutFile(await attempt.invoke!());
      } catch (error) {
        attempt.thrown = { error };
        throw forModel(error);
      }
    },
    async intercept(input, ctx, next) {
      const scope = await scopeFor(serving, authorizer, input, ctx);
      const attempt: Attempt = {};
      attempts.set(ctx, attempt);
      try {
        const around = await resolveAll<NestInterceptor>(interceptors(), scope);
        const requireUnchanged = around.length > 0 ? watch?.(scope.request) : undefined;
        const handle = async (): Promise<unknown> => {
          if (!attempt.invoke) requireUnchanged?.();
          // Before `next`, so that a decorator or a provider that fails is known to have had no effect.
          attempt.invoke ??= await prepare(serving, target, scope, input, ctx);
          return next().catch((error: unknown) => Promise.reject((attempt.thrown ?? { error }).error));
        };
        return await runInterceptors(around, scope.contextAt(site), handle, ctx.signal);
      } catch (error) {
        throw attempt.hasStarted ? forModel(error) : forModelIfRefusal(error);
      }
    },
  };
}

/** Reflection shows start-up only `Promise`, so a download can be recognised no sooner than this. */
function withoutFile(result: unknown): unknown {
  if (!(result instanceof StreamableFile)) return result;
  result.getStream().destroy();
  return 'The call ran. Its result is a file, which a tool cannot return.';
}

async function prepare(
  serving: Serving,
  target: Target,
  scope: CallScope,
  input: unknown,
  ctx: ToolContext,
): Promise<() => unknown> {
  if (typeof target === 'function') return () => target(input, ctx);
  const { member, receiver, route, argumentsFor } = target;
  const { site } = serving;
  const values = route
    ? await handlerArguments(route, {
        ctx,
        context: scope.contextAt(site),
        values: valuesOf(route, input),
        pipesOf: (parameter) => serving.pipesOf(scope, parameter),
      })
    : argumentsFor(input, ctx);
  const instance = await receiver.get(scope);
  return (): unknown => {
    const method: unknown = Reflect.get(instance, member);
    if (typeof method === 'function') return Reflect.apply(method, instance, values);
    throw new TypeError(`${site.place}: the provider that replaces ${site.type.name} lacks this method. Add it.`);
  };
}

async function scopeFor(
  serving: Serving,
  authorizer: Authorizer,
  input: unknown,
  ctx: ToolContext,
): Promise<CallScope> {
  const checked = serving.checkedIn.get(input as object);
  if (checked?.callId === ctx.callId) return checked;
  // The validator gave a primitive, or an object that it shares between calls.
  const scope = await authorizer.reopen(ctx.principal, ctx.callId);
  if (scope) return scope;
  throw new ToolError(`This call did not run: the caller is not allowed to use ${serving.spec.name}.`);
}
