import { BaseTool, type DefinedTool, type ToolContext, type ToolkitOptions } from '@countersign/core';
import {
  bindingOf,
  collectTools,
  defineToolAt,
  toolkitOf,
  toolMethodsOf,
  TOOLS,
  toolsOfToolkit,
  type RuntimeAgents,
} from '@countersign/core/internal';
import { warnOnce } from '@countersign/decorators/internal';
import type { Type } from '@nestjs/common';
import type { InstanceWrapper } from '@nestjs/core/injector/instance-wrapper.js';
import type { Module } from '@nestjs/core/injector/module.js';
import type { Site } from './call-scope.js';
import { fromInstance, isSingleton, type Container, type Dependency } from './container.js';
import { describeMethodIn } from './describe-method.js';
import { duplicateNames } from './duplicate-names.js';
import type { Route } from './routes/route.js';
import { siteOf } from './site-metadata.js';

export interface FoundTool {
  readonly tool: DefinedTool;
  readonly site: Site;
  /** The module that provides it. */
  readonly host: Module | undefined;
  /** The toolkit whose hooks go with it. */
  readonly toolkit?: ToolkitOptions;
  /** For a method, whose receiver depends on the call. Any other tool has a handler. */
  readonly method?: FoundMethod;
}

export interface FoundMethod {
  readonly member: string | symbol;
  readonly receiver: Dependency;
  /** Set if Nest's decorators say what its parameters get. Otherwise `argumentsFor` does. */
  readonly route: Route | undefined;
  readonly argumentsFor: (input: unknown, ctx: ToolContext) => unknown[];
}

interface Discovered {
  readonly found: FoundTool[];
  readonly mistakes: unknown[];
}

/** What `context.getClass()` gives for a tool that was declared without a class. */
class DefinedTools {}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const isClass = (value: unknown): value is Type => typeof value === 'function' && isObject(value.prototype);
const classOf = (value: unknown): unknown => isObject(value) && Object.getPrototypeOf(value)?.constructor;

/** The tools of every provider and controller, and of `sources`. */
export function discoverTools(container: Container, sources: unknown, agents: RuntimeAgents): Discovered {
  const discovery = new Discovery(container, agents);
  for (const wrapper of container.wrappers()) discovery.addProvider(wrapper);
  discovery.addSource(sources, undefined);
  discovery.addProvidedValues();
  const { mistakes, repeated } = duplicateNames(discovery.found);
  return {
    found: discovery.found.filter((found) => !repeated.has(found)),
    mistakes: [...discovery.mistakes, ...mistakes],
  };
}

/** The tools of `sources` alone. */
export function listTools(container: Container, sources: unknown, agents: RuntimeAgents): Discovered {
  const discovery = new Discovery(container, agents);
  discovery.addSource(sources, undefined);
  return discovery;
}

class Discovery {
  readonly found: FoundTool[] = [];
  readonly mistakes: unknown[] = [];
  /** Classes and instances, since one may be listed in `tools` and provided, or provided under two tokens. */
  private readonly seen = new Set<unknown>();
  private readonly providerOf = new Map<Type, InstanceWrapper>();
  /** Providers whose class has no tools, though their value may be one. */
  private readonly values: InstanceWrapper[] = [];

  constructor(
    private readonly container: Container,
    private readonly agents: RuntimeAgents,
  ) {}

  addProvider(wrapper: InstanceWrapper): void {
    const instance: unknown = wrapper.instance;
    // The token comes last: it still declares the tools when a test has replaced the provider with a bare mock.
    const types = [wrapper.inject ? undefined : wrapper.metatype, classOf(instance), wrapper.token].filter(isClass);
    const type = types.find(declaresTools);
    if (!type) return void (isSingleton(wrapper) && this.values.push(wrapper));
    if (TOOLS in type) return this.addSource(type, wrapper.host);
    if (isSingleton(wrapper) && this.seen.has(instance)) return;

    const other = this.providerOf.get(type);
    this.providerOf.set(type, wrapper);
    if (other) {
      const modules = [other, wrapper].map(({ host }) => host?.name).join(' and in ');
      return this.refuse(`${type.name} has tools, and is provided in ${modules}. Provide it once, and export it.`);
    }
    this.seen.add(type);
    if (!isBaseToolOrToolkit(type)) {
      if (isSingleton(wrapper)) this.seen.add(instance);
      return this.addMethods(type, this.container.provided(wrapper, type), wrapper.host);
    }
    if (isSingleton(wrapper)) return this.addSource(instance, wrapper.host);
    this.refuse(`${type.name} is scoped, and only an instance can list its tools. Put @Tool on its methods instead.`);
  }

  /**
   * Toolkits and defined tools that are the value of a provider. They come last, because an app may provide one only to
   * bind it, wrap it or list it in `tools`, and then it has been found under its name.
   */
  addProvidedValues(): void {
    for (const { instance, host } of this.values) {
      const sources = (Array.isArray(instance) ? instance : [instance]).filter(isProvidedTool);
      const first = this.found.length;
      for (const source of sources) this.addSource(source, host);
      const added = this.found.splice(first);
      this.found.push(...added.filter(({ tool }) => !this.found.some((other) => other.tool.name === tool.name)));
    }
  }

  addSource(source: unknown, host: Module | undefined): void {
    if (this.seen.has(source)) return;
    this.seen.add(source);
    if (Array.isArray(source)) return source.forEach((item) => this.addSource(item, host));
    const toolkit = toolkitOf(source);
    if (toolkit) return this.collectMistake(() => this.addToolkit(toolkit, host));
    if (isObject(source) && TOOLS in source) {
      return this.collectMistake(() => this.addSource((source as { [TOOLS](): unknown })[TOOLS](), host));
    }
    const type = isClass(source) ? source : classOf(source);
    if (isObject(source) && isClass(type) && !isBaseToolOrToolkit(type) && declaresTools(type)) {
      return this.addMethods(type, fromInstance(source), host);
    }
    for (const tool of collectTools(source, (mistake) => this.mistakes.push(mistake))) {
      this.collectMistake(() => this.found.push({ tool, host, site: siteOfTool(tool, type) }));
    }
  }

  private addToolkit(toolkit: ToolkitOptions, host: Module | undefined): void {
    const first = this.found.length;
    this.addSource(toolsOfToolkit(toolkit, this.agents), host);
    this.found.push(...this.found.splice(first).map((found) => ({ ...found, toolkit })));
  }

  private addMethods(type: Type, receiver: Dependency, host: Module | undefined): void {
    const routes = new Map<string | symbol, Route | undefined>();
    const methods = toolMethodsOf(
      type.prototype as object,
      (work) => this.collectMistake(work),
      (declared) => {
        const { options, route } = describeMethodIn(this.container, host, type, declared);
        routes.set(declared.member, route);
        for (const dto of route?.parts.flatMap(({ dtos = [] }) => dtos) ?? []) warnOnce(dto.type, dto.options);
        return options;
      },
    );
    for (const { member, place, options, argumentsFor } of methods) {
      const method = { member, receiver, route: routes.get(member), argumentsFor };
      this.collectMistake(() => {
        this.found.push({ tool: defineToolAt(place, options), site: siteOf(place, type, member), host, method });
      });
    }
  }

  private collectMistake(work: () => void): void {
    try {
      work();
    } catch (mistake) {
      this.mistakes.push(mistake);
    }
  }

  private refuse(message: string): void {
    this.mistakes.push(new TypeError(message));
  }
}

/** For a tool class, a `BaseTool`, or a tool that was declared without a class. */
function siteOfTool(tool: DefinedTool, type: unknown): Site {
  const member = isClass(type) && ['execute', 'call'].find((name) => typeof type.prototype[name] === 'function');
  if (member) return siteOf(type.name, type, member);
  const method = (bindingOf(tool)!.handler ?? tool) as Site['method'];
  return { place: `Tool "${tool.name}"`, type: DefinedTools, method };
}

/** A tool with no handler is a declaration for other code to bind. */
function isProvidedTool(value: unknown): boolean {
  // By own key: a provider may be a proxy that answers any property, or throws outside a request.
  const keys = Object(value) === value ? Object.getOwnPropertySymbols(value) : [];
  return (
    keys.length > 0 &&
    (keys.includes(TOOLS) ? !isClass(value) : typeof value === 'function' && !!bindingOf(value)?.handler)
  );
}

function isBaseToolOrToolkit({ prototype }: Type): boolean {
  return prototype instanceof BaseTool || TOOLS in prototype;
}

/** A wrong declaration counts, so that it is reported. */
function declaresTools(type: Type): boolean {
  if (isBaseToolOrToolkit(type)) return true;
  try {
    return toolMethodsOf(type.prototype as object, undefined, ({ options }) => options).length > 0;
  } catch {
    return true;
  }
}
