import { ToolError, type DefinedTool, type ToolContext, type ToolSpec } from '@countersign/core';
import {
  bindingOf,
  CONSTRAINTS,
  isPolicyClass,
  layersOf,
  SCHEMA,
  toTool,
  type Binding,
  type Constraints,
  type FunctionRef,
  type InputBuilder,
  type PolicyFunction,
} from '@countersign/core/internal';
import type { NestInterceptor, PipeTransform, Type } from '@nestjs/common';
import type { CallScope, CallScopes, Site } from './call-scope.js';
import { hasDependencies, type Container, type Dependency, type EnhancerKind } from './container.js';
import type { FoundTool } from './discover-tools.js';
import type { Guards } from './guards.js';
import { forModel, forModelIfRefusal } from './http-errors.js';
import { runInterceptors } from './interceptors.js';
import { runPipes } from './pipes.js';

interface Services {
  readonly container: Container;
  readonly scopes: CallScopes;
  readonly guards: Guards;
  /** The `handlers` option. One that a tool takes is removed. */
  readonly handlers: Record<string, unknown>;
}

/** A tool whose checks and handler go through Nest. */
export interface ServedTool {
  readonly tool: DefinedTool;
  readonly spec: ToolSpec;
  readonly site: Site;
  /** What start-up must be able to resolve. */
  readonly needs: readonly { readonly role: string; readonly dependency: Dependency }[];
  guards(): Dependency[];
}

type Invoke = NonNullable<FoundTool['invoke']>;

interface Attempt {
  readonly scope: CallScope;
  hasStarted?: true;
  thrown?: { readonly error: unknown };
}

const POLICY_METHODS = { predicate: 'needsApproval', 'approver rule': 'canApprove' } as const;

export function serveTool(found: FoundTool, services: Services): ServedTool {
  return new Served(found, services);
}

class Served implements ServedTool {
  readonly tool: DefinedTool;
  readonly spec: ToolSpec;
  readonly site: Site;
  readonly needs: ServedTool['needs'][number][] = [];
  readonly guards: () => Dependency[];
  /** The scope in which an input was checked, so that its handler sees what the guards left on the request. */
  private readonly checkedIn = new WeakMap<object, CallScope>();

  constructor(
    private readonly found: FoundTool,
    private readonly services: Services,
  ) {
    const binding = bindingOf(found.tool)!;
    this.spec = binding.spec;
    this.site = found.site;
    this.guards = this.enhancers('guard');
    const invoke = found.invoke ?? this.plainHandler(binding);
    this.tool = toTool({
      ...binding,
      input: this.inputOf(binding),
      functions: this.policiesOf(binding),
      ...(invoke ? this.handlingOf(invoke) : { handler: undefined }),
    });
  }

  private need(role: string, dependency: Dependency): Dependency {
    this.needs.push({ role, dependency });
    return dependency;
  }

  private enhancers(kind: EnhancerKind): () => Dependency[] {
    const { container } = this.services;
    const local = container.localEnhancers(kind, this.site, this.found.host).map((one) => this.need(kind, one));
    return () => [...container.globalEnhancers(kind), ...local];
  }

  private plainHandler({ handler }: Binding): Invoke | undefined {
    const { handlers } = this.services;
    const id = this.spec.bindingId;
    const plain = handler ?? (Object.hasOwn(handlers, id) ? handlers[id] : undefined);
    if (typeof plain !== 'function') return undefined;
    if (handlers[id] === plain) delete handlers[id];
    return async (input, ctx) => (plain as (input: unknown, ctx: ToolContext) => unknown)(input, ctx);
  }

  /** Pipes are part of validation, so that the policy, the approver and the handler all see their result. */
  private inputOf({ input, options }: Binding): Binding['input'] {
    const { container, scopes } = this.services;
    const { host } = this.found;
    const pipes = this.enhancers('pipe');
    const constraints = constraintsOf((options as { inputSchema: object }).inputSchema);
    const injected = (constraints?.types ?? []).flatMap((type) => {
      const dependency = hasDependencies(type) ? container.find(type, host) : container.registered(type, host);
      return dependency ? [this.need('constraint', dependency)] : [];
    });
    const check: InputBuilder = async (json, onValidated) => {
      const scope = scopes.require(this.spec);
      try {
        const instances = await resolveAll(injected, scope);
        const byType = new Map(injected.map(({ type }, i) => [type, instances[i]!]));
        const validate =
          constraints?.validatorWith(byType) ?? input.validate ?? input.convert ?? ((value: unknown) => ({ value }));
        const validation = { validate, dto: constraints?.dto, onValidated };
        const result = await runPipes(await resolveAll<PipeTransform>(pipes(), scope), json, validation);
        if (!result.issues && Object(result.value) === result.value) this.checkedIn.set(result.value as object, scope);
        return result;
      } catch (error) {
        throw forModelIfRefusal(error);
      }
    };
    return { json: input.json, [input.validate ? 'validate' : 'convert']: check };
  }

  private policiesOf({ functions }: Binding): Binding['functions'] {
    const served = new Map(functions);
    for (const { value, approvers } of layersOf(this.spec.approval)) {
      const ids = { predicate: value, 'approver rule': (approvers as Partial<FunctionRef> | undefined)?.value };
      for (const [role, id = ''] of Object.entries(ids)) {
        const type: unknown = functions.get(id);
        if (isPolicyClass(type)) served.set(id, this.policyOf(type as Type, role as keyof typeof ids));
      }
    }
    return served;
  }

  private policyOf(type: Type, role: keyof typeof POLICY_METHODS): PolicyFunction {
    const method = POLICY_METHODS[role];
    const dependency = this.services.container.find(type, this.found.host);
    this.need(role, {
      ...dependency,
      async verify(scope) {
        await dependency.verify(scope);
        if (method in type.prototype || method in (await dependency.get(scope))) return;
        throw new Error(`has no ${method} method. Add it.`);
      },
    });
    return async (...args: unknown[]) => {
      try {
        const instance = await dependency.get(this.services.scopes.require(this.spec));
        return await Reflect.apply(Reflect.get(instance, method) as PolicyFunction, instance, args);
      } catch (error) {
        throw forModelIfRefusal(error);
      }
    };
  }

  /** Interceptors see the handler's own exception. The runtime sees a 4xx as a `ToolError`, whoever threw it. */
  private handlingOf(invoke: Invoke): Pick<Binding, 'handler' | 'intercept'> {
    const interceptors = this.enhancers('interceptor');
    const attempts = new WeakMap<ToolContext, Attempt>();
    return {
      handler: (input: unknown, ctx) => {
        const attempt = attempts.get(ctx)!;
        attempt.hasStarted = true;
        return invoke(input, ctx, attempt.scope).catch((error: unknown) => {
          attempt.thrown = { error };
          throw forModel(error);
        });
      },
      intercept: async (input, ctx, next) => {
        const scope = await this.scopeFor(input, ctx);
        const attempt: Attempt = { scope };
        attempts.set(ctx, attempt);
        const handle = (): Promise<unknown> =>
          next().catch((error: unknown) => Promise.reject((attempt.thrown ?? { error }).error));
        try {
          const around = await resolveAll<NestInterceptor>(interceptors(), scope);
          return await runInterceptors(around, scope.contextAt(this.site), handle, ctx.signal);
        } catch (error) {
          throw attempt.hasStarted ? forModel(error) : forModelIfRefusal(error);
        }
      },
    };
  }

  private async scopeFor(input: unknown, ctx: ToolContext): Promise<CallScope> {
    const checked = this.checkedIn.get(input as object);
    if (checked?.callId === ctx.callId) return checked;
    // The validator gave a primitive, or an object that it shares between calls.
    const scope = this.services.scopes.open(this.spec, ctx.principal, ctx.callId);
    if (await this.services.guards.allow(this.site, this.guards(), scope)) return scope;
    throw new ToolError(`This call did not run: the caller is not allowed to use ${this.spec.name}.`);
  }
}

function constraintsOf(source: object): Constraints | undefined {
  const schema = SCHEMA in source && !('~standard' in source) ? (source as { [SCHEMA](): object })[SCHEMA]() : source;
  return (schema as { [CONSTRAINTS]?: Constraints })[CONSTRAINTS];
}

/** In turn, because they may share scoped providers that are still being made. */
async function resolveAll<Instance = object>(
  dependencies: readonly Dependency[],
  scope: CallScope,
): Promise<Instance[]> {
  const instances: Instance[] = [];
  for (const dependency of dependencies) instances.push((await dependency.get(scope)) as Instance);
  return instances;
}
