// Nest keeps guards, pipes, interceptors and `SetMetadata` values on the function or class that was decorated. A
// wrapper or an override has none of them, yet the tool is still served. This file gathers them again.
import { definitionsOf, placeOf, TOOLS, type MethodDefinition } from '@countersign/core/internal';
import type { Type } from '@nestjs/common';
import { GUARDS_METADATA, INTERCEPTORS_METADATA, PIPES_METADATA } from '@nestjs/common/constants.js';
import type { Site } from './call-scope.js';

type Metadata = ReadonlyMap<unknown, unknown>;

const ENHANCER_KEYS = [GUARDS_METADATA, PIPES_METADATA, INTERCEPTORS_METADATA];
/** Nest's keys for routes and enhancers, and Swagger's. */
const FRAMEWORK_KEY = /^(path|method|__\w+__|swagger\/.*)$/;

/** The class and method that guards are shown, with all the metadata that was written for them. */
export function siteOf(place: string, type: Type, member: string | symbol): Site {
  const prototype = type.prototype as object;
  const classes = definitionsOf(prototype, 'constructor').flatMap(({ functions }) => functions);
  const site = { place, type: withMetadata(type, metadataOfWrapped([...classes, type])) };
  const method = Reflect.get(prototype, member) as Site['method'];
  const all = metadataOfMethod(prototype, member);
  const own = metadataOfWrapped(definitionsOf(prototype, member).at(-1)!.functions);
  return {
    ...site,
    method: withMetadata(method, all),
    // A parent's `@Roles` must not be lost, and its `@Public` must not open what the subclass has closed.
    ...(unrepeated(all, own).length > 0 && { asOverridden: { ...site, method: withMetadata(method, own) } }),
  };
}

/** The keys that a guard may read, and that an override has left out. */
function unrepeated(inherited: Metadata, own: Metadata): unknown[] {
  return [...inherited.keys()].filter((key) => !own.has(key) && !FRAMEWORK_KEY.test(String(key)));
}

function metadataOfMethod(prototype: object, member: string | symbol): Metadata {
  return definitionsOf(prototype, member).reduce<Metadata>((inherited, definition) => {
    const own = metadataOfWrapped(definition.functions);
    requireRepeated(definition, member, inherited, own);
    // An override cannot drop a guard. It can replace the pipes and interceptors, which would otherwise apply twice.
    return merge(inherited, own, [GUARDS_METADATA]);
  }, new Map());
}

/** As if the decorators of a function and of its wrappers had all been put on one function. */
function metadataOfWrapped(functions: readonly object[]): Metadata {
  return functions.map(metadataOf).reduce((inner, outer) => merge(inner, outer, ENHANCER_KEYS), new Map());
}

function metadataOf(target: object): Metadata {
  return new Map(Reflect.getMetadataKeys(target).map((key: unknown) => [key, Reflect.getMetadata(key, target)]));
}

/** The later value wins, except that the lists under `listKeys` are joined. What was copied is listed once. */
function merge(earlier: Metadata, later: Metadata, listKeys: readonly string[]): Metadata {
  const merged = new Map([...earlier, ...later]);
  for (const key of listKeys.filter((key) => earlier.has(key) && later.has(key))) {
    const kept = later.get(key) as unknown[];
    const lost = (earlier.get(key) as unknown[]).filter((enhancer) => !kept.includes(enhancer));
    if (lost.length > 0) merged.set(key, [...lost, ...kept]);
  }
  return merged;
}

/** Neither guess is safe for a tool that is declared again: dropping `@Roles` opens it, and so does keeping `@Public`. */
function requireRepeated(
  { prototype, isTool }: MethodDefinition,
  member: string | symbol,
  inherited: Metadata,
  own: Metadata,
): void {
  if (!isTool && !Object.hasOwn(prototype, TOOLS)) return;
  const missing = unrepeated(inherited, own);
  if (missing.length === 0) return;
  throw new TypeError(
    `${placeOf(prototype, member)}: the method that it overrides has the metadata ` +
      `${missing.map((key) => `"${String(key)}"`).join(', ')}, which a guard may read, and this one has not. ` +
      'Repeat the decorator on the override, with the value that it should have.',
  );
}

/** A stand-in where metadata is missing, so that the app's own function, and any route to it, stay as they are. */
function withMetadata<Target extends object>(target: Target, metadata: Metadata): Target {
  if ([...metadata].every(([key, value]) => Reflect.getMetadata(key, target) === value)) return target;
  const standIn = new Proxy(target, {});
  for (const [key, value] of metadata) Reflect.defineMetadata(key, value, standIn);
  return standIn;
}
