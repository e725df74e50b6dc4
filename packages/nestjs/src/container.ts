import { messageOf } from '@countersign/core/internal';
import type { Type } from '@nestjs/common';
import {
  GUARDS_METADATA,
  INTERCEPTORS_METADATA,
  PARAMTYPES_METADATA,
  PIPES_METADATA,
  PROPERTY_DEPS_METADATA,
} from '@nestjs/common/constants.js';
import { ModuleRef, type ApplicationConfig, type ModulesContainer } from '@nestjs/core';
import type { InstanceWrapper } from '@nestjs/core/injector/instance-wrapper.js';
import type { Module } from '@nestjs/core/injector/module.js';
import type { CallScope, Site } from './call-scope.js';
import { routePathsOf, type RoutePaths } from './routes/route-paths.js';

/** Something that a call needs from Nest. */
export interface Dependency<Instance = object> {
  readonly name: string;
  /** The class by which the app asked for it, which an override leaves as it is. */
  readonly type: unknown;
  /** The one instance that every call gets. Undefined if each call gets its own. */
  readonly shared?: Instance | undefined;
  get(scope: CallScope): Promise<Instance>;
  /** Rejects if `get` cannot work. The message is written to follow the class's name. */
  verify(scope: CallScope): Promise<void>;
}

const ENHANCERS = {
  guard: { key: GUARDS_METADATA, fixed: 'getGlobalGuards', scoped: 'getGlobalRequestGuards' },
  pipe: { key: PIPES_METADATA, fixed: 'getGlobalPipes', scoped: 'getGlobalRequestPipes' },
  interceptor: { key: INTERCEPTORS_METADATA, fixed: 'getGlobalInterceptors', scoped: 'getGlobalRequestInterceptors' },
} as const;

export type EnhancerKind = keyof typeof ENHANCERS;

export const isSingleton = (wrapper: InstanceWrapper): boolean =>
  wrapper.isDependencyTreeStatic() && !wrapper.isTransient;

export function hasDependencies(type: Type): boolean {
  const lengthOf = (key: string): number => (Reflect.getMetadata(key, type) as unknown[] | undefined)?.length ?? 0;
  return lengthOf(PARAMTYPES_METADATA) + lengthOf(PROPERTY_DEPS_METADATA) > 0;
}

export function fromInstance(instance: object): Dependency {
  const type = instance.constructor as Type | undefined;
  return { name: type?.name ?? 'Object', type, shared: instance, get: async () => instance, verify: async () => {} };
}

/** Finds classes among the app's modules. */
export class Container {
  constructor(
    private readonly modules: ModulesContainer,
    private readonly config: ApplicationConfig,
    private readonly ownRef: ModuleRef,
  ) {}

  /** Every provider and controller, leaving out aliases. */
  wrappers(): InstanceWrapper[] {
    return [...this.modules.values()]
      .flatMap(({ providers, controllers }) => [...providers.values(), ...controllers.values()])
      .filter((wrapper) => !wrapper.isAlias);
  }

  /** The names of the modules that set up middleware. That of nestjs-cls only opens a context. */
  modulesWithMiddleware(): string[] {
    const types = [...this.modules.values()].map(({ metatype }) => metatype);
    return types
      .filter(({ name, prototype }) => 'configure' in prototype && !name.startsWith('Cls'))
      .map(({ name }) => name);
  }

  /** Read for each call, because `app.useGlobalGuards` and its like may come at any time. */
  globalEnhancers(kind: EnhancerKind): Dependency[] {
    const { fixed, scoped } = ENHANCERS[kind];
    const instances: (object | null | undefined)[] = this.config[fixed]();
    return [
      ...instances.flatMap((instance) => (instance ? [fromInstance(instance)] : [])),
      ...this.config[scoped]().map((wrapper: InstanceWrapper) => this.provided(wrapper, wrapper.metatype)),
    ];
  }

  /** Those on the class, then those on the method. */
  localEnhancers(kind: EnhancerKind, { type, method }: Site, host: Module | undefined): Dependency[] {
    return [type, method]
      .flatMap((target) => (Reflect.getMetadata(ENHANCERS[kind].key, target) ?? []) as object[])
      .map((enhancer) => this.enhancer(enhancer, host));
  }

  /** A guard, pipe or interceptor that a decorator in `host` names, as a class or as an instance. */
  enhancer(enhancer: object, host: Module | undefined): Dependency {
    if (typeof enhancer !== 'function') return fromInstance(enhancer);
    const wrapper = host?.injectables.get(enhancer);
    return wrapper ? this.provided(wrapper, enhancer) : this.find(enhancer as Type, host);
  }

  routePaths(site: Site, host: Module | undefined): RoutePaths | undefined {
    return routePathsOf(site, host?.metatype, this.modules, this.config);
  }

  /** The provider of `type`, or else a new instance for each call, with what `host` can inject. */
  find(type: Type, host: Module | undefined): Dependency {
    return this.registered(type, host) ?? this.created(type, host);
  }

  /** The nearest provider of `type`: in `host`, in what that imports, or in any module. */
  registered(type: Type, host: Module | undefined): Dependency | undefined {
    const near = host ? [host, ...[...host.imports].filter(({ exports }) => exports.has(type))] : [];
    const owner = [...near, ...this.modules.values()].find(({ providers }) => providers.has(type));
    return owner && this.provided(owner.providers.get(type)!, type);
  }

  provided(wrapper: InstanceWrapper, type: unknown): Dependency {
    const resolve = (scope: CallScope): Promise<object> =>
      this.refOf(wrapper.host).resolve(wrapper.token, scope.contextId, { strict: true });
    return {
      name: (type as Type | undefined)?.name || String(wrapper.name),
      type,
      shared: isSingleton(wrapper) ? (wrapper.instance as object) : undefined,
      get: async (scope) =>
        isSingleton(wrapper) ? (wrapper.instance as object) : oncePerScope(scope, wrapper, resolve),
      verify: async () => {},
    };
  }

  private created(type: Type, host: Module | undefined): Dependency {
    const get = (scope: CallScope): Promise<object> =>
      oncePerScope(scope, type, () => this.refOf(host).create(type, scope.contextId));
    const fix = `Mark it @Injectable() and add it to the providers of a module that has its dependencies.`;
    return {
      name: type.name,
      type,
      get,
      async verify(scope) {
        if (type.length > 0 && !hasDependencies(type)) throw new Error(`has parameters that Nest cannot see. ${fix}`);
        await get(scope).catch((error: unknown) => {
          throw new Error(`is not a provider, and cannot be made. ${fix} ${messageOf(error).split('\n')[0]}`);
        });
      },
    };
  }

  private refOf(host: Module | undefined): ModuleRef {
    return (host?.providers.get(ModuleRef)?.instance as ModuleRef | undefined) ?? this.ownRef;
  }
}

/** In turn, because they may share scoped providers that are still being made. */
export async function resolveAll<Instance = object>(
  dependencies: readonly Dependency[],
  scope: CallScope,
): Promise<Instance[]> {
  const instances: Instance[] = [];
  for (const dependency of dependencies) instances.push((await dependency.get(scope)) as Instance);
  return instances;
}

function oncePerScope(scope: CallScope, key: unknown, make: (scope: CallScope) => Promise<object>): Promise<object> {
  if (!scope.instances.has(key)) scope.instances.set(key, make(scope));
  return scope.instances.get(key)!;
}
