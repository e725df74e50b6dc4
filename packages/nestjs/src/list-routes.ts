// What `countersign routes` reports: how each of an app's routes would be served as a tool.
import type { JsonSchema } from '@countersign/core';
import {
  definitionsOf,
  defineToolAt,
  messageOf,
  placeOf,
  snakeCase,
  toolMethodsOf,
  type DeclaredMethod,
} from '@countersign/core/internal';
import { notesOf } from '@countersign/decorators/internal';
import type { INestApplicationContext, Type } from '@nestjs/common';
import { ApplicationConfig, MetadataScanner, ModuleRef, ModulesContainer, NestFactory } from '@nestjs/core';
import type { Module } from '@nestjs/core/injector/module.js';
import { Container } from './container.js';
import { describeMethodIn } from './describe-method.js';
import { qualifiedName } from './duplicate-names.js';
import { isRoute } from './routes/route-paths.js';
import type { Route } from './routes/route.js';

interface ListedRoute {
  readonly method: string;
  readonly paths: readonly string[];
  readonly place: string;
  readonly isTool: boolean;
  /** Its name as a tool, or a name that no other route would have. */
  readonly name: string;
  readonly guards: readonly string[];
  /** Either this, or `problem`. */
  readonly inputSchema?: JsonSchema;
  /** What the handler reads from the request, and only the `request` option can supply. */
  readonly needs?: readonly string[];
  readonly problem?: string;
}

interface Listing {
  readonly routes: ListedRoute[];
  /** Each DTO once. */
  readonly dtos: { readonly dto: string; readonly notes: readonly string[] }[];
}

const FROM_THE_APP = ['headers', 'session', 'hosts', 'ip', 'cookies', 'signedCookies'];

/** Takes a root module, whose providers are then not made, or an app. It starts neither, and closes neither. */
export async function listRoutes(moduleOrApp: Type | INestApplicationContext): Promise<Listing> {
  const app =
    typeof moduleOrApp === 'function'
      ? await NestFactory.createApplicationContext(moduleOrApp, { preview: true, logger: false, abortOnError: false })
      : moduleOrApp;
  const modules = app.get(ModulesContainer);
  const container = new Container(modules, app.get(ApplicationConfig), app.get(ModuleRef));
  const notes = new Map<string, Set<string>>();
  const found = [...modules.values()].flatMap((host) =>
    [...host.controllers.values()].flatMap(({ metatype }) => methodsOf(metatype as Type, host)),
  );
  const routes = found.map((one): ListedRoute => {
    const { route, ...listed } = describe(container, one, found);
    for (const { dto, notes: said } of route?.parts.flatMap(notesOfPart) ?? []) {
      notes.set(dto, new Set([...(notes.get(dto) ?? []), ...said]));
    }
    return listed;
  });
  return { routes, dtos: Array.from(notes, ([dto, said]) => ({ dto, notes: [...said] })) };
}

const notesOfPart = ({ dtos = [] }: Route['parts'][number]): ReturnType<typeof notesOf> =>
  dtos.flatMap(({ type, options }) => notesOf(type, options));

interface Found {
  readonly type: Type;
  readonly host: Module;
  readonly declared: DeclaredMethod;
  readonly isTool: boolean;
}

function methodsOf(type: Type, host: Module): Found[] {
  const own = type.prototype as Record<string, DeclaredMethod['method']>;
  const tools = new Map<string | symbol, DeclaredMethod>();
  const ignoreMistakes = (work: () => void): void => {
    try {
      work();
    } catch {
      // A wrong policy is for start-up to report.
    }
  };
  toolMethodsOf(own, ignoreMistakes, (declared) => (tools.set(declared.member, declared), declared.options));
  const members = new MetadataScanner().getAllMethodNames(own).filter((member) => isRoute(own[member]!));
  return members.map((member) => {
    const { prototype } = definitionsOf(own, member).at(-1)!;
    const undeclared = { prototype, member, method: own[member]!, place: placeOf(type, member), options: {} };
    return { type, host, declared: tools.get(member) ?? undeclared, isTool: tools.has(member) };
  });
}

const plainName = ({ declared }: Found): string => String(declared.options.name ?? snakeCase(String(declared.member)));

function describe(container: Container, found: Found, all: readonly Found[]): ListedRoute & { route?: Route } {
  const { type, host, declared, isTool } = found;
  const place = placeOf(type, declared.member);
  const site = { place, type, method: Reflect.get(type.prototype, declared.member) as DeclaredMethod['method'] };
  const isTaken = !isTool && all.some((other) => other !== found && plainName(other) === plainName(found));
  const name = isTaken ? qualifiedName(type.name, plainName(found)) : plainName(found);
  const guards = [...container.globalEnhancers('guard'), ...container.localEnhancers('guard', site, host)];
  const listed = { ...container.routePaths(site, host)!, place, isTool, name, guards: guards.map((one) => one.name) };
  try {
    const { options, route } = describeMethodIn(container, host, type, declared);
    const { inputSchema } = defineToolAt(place, { ...options, name, approval: undefined });
    const needs = route!.parameters
      .filter(({ from }) => FROM_THE_APP.includes(from))
      .map(({ from, data }) => (data ? `${from}.${String(data)}` : from));
    return { ...listed, inputSchema, needs, route: route! };
  } catch (error) {
    return { ...listed, problem: messageOf(error).replace(`${declared.place}: `, '') };
  }
}
