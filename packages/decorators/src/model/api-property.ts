import { isObject } from '@countersign/core/internal';
import { enumValues } from './built-in-rules.js';
import { lineageOf } from './members.js';
import type { ApiProperty, Class } from './types.js';

interface PluginTarget {
  _OPENAPI_METADATA_FACTORY?(): Record<string, ApiProperty | undefined>;
}

/** What Swagger says that a field holds. */
export interface DocumentedType {
  /** How many lists the values are inside: 2 for `Cell[][]`. */
  readonly depth: number;
  /** A class, or the name of a JSON type. */
  readonly type: unknown;
  readonly values: readonly unknown[] | undefined;
  readonly alternatives: readonly ApiProperty[] | undefined;
}

const MAX_DEPTH = 8;

/** What Nest's compiler plugin recorded on a class, or else on the nearest parent that it compiled. */
export function pluginPropertiesOf(type: Class): Record<string, ApiProperty | undefined> {
  return (type as PluginTarget)._OPENAPI_METADATA_FACTORY?.() ?? {};
}

/** What `@ApiProperty` recorded. */
export function writtenPropertyOf(type: Class, property: string): ApiProperty | undefined {
  return Reflect.getMetadata('swagger/apiModelProperties', type.prototype as object, property) as ApiProperty;
}

/** What `@ApiProperty`, or else the plugin, recorded on a class or its parents. Needs no import of Nest. */
export function apiPropertyOf(type: Class, property: string): ApiProperty {
  const levels = lineageOf(type).flatMap((level) => pluginPropertiesOf(level)[property] ?? []);
  const written = writtenPropertyOf(type, property);
  const nearest = levels.at(-1);
  if (!nearest) return { ...written };
  const { description, example, examples } = Object.assign({}, ...levels) as ApiProperty;
  // Given no type, `@ApiProperty` copies the reflected one, which says less than the plugin's.
  const isReflected = written?.type === Reflect.getMetadata('design:type', type.prototype as object, property);
  return {
    ...{ description, example, examples },
    // The plugin has seen the declaration, so its silence is a no.
    nullable: false,
    ...nearest,
    ...written,
    ...(isReflected && nearest.type !== undefined && { type: nearest.type }),
  };
}

/** The properties with `@ApiProperty`. */
export function apiPropertiesOf(type: Class): string[] {
  const keys = Reflect.getMetadata('swagger/apiModelPropertiesArray', type.prototype as object) as string[] | undefined;
  return (keys ?? []).map((key) => key.slice(1));
}

/** The properties that Swagger shows as part of a request. */
export function requestPropertiesOf(type: Class): string[] {
  const fromPlugin = lineageOf(type).flatMap((level) => Object.keys(pluginPropertiesOf(level)));
  return [...new Set([...apiPropertiesOf(type), ...fromPlugin])].filter(
    (property) =>
      !apiPropertyOf(type, property).readOnly &&
      !Reflect.getMetadata('swagger/apiModelPropertyHidden', type.prototype as object, property),
  );
}

/** Swagger has several ways to say "a list of", and they can be combined. Never throws. */
export function documentedTypeOf(api: ApiProperty): DocumentedType {
  let depth = 0;
  let level = api;
  for (; isObject(level.items) && depth < MAX_DEPTH; depth++) level = level.items;
  let type = settle(level.type);
  const isBareList = type === 'array' || (typeof type === 'function' && type.name === 'Array');
  if (isBareList || level.isArray) depth++;
  // `isArray` beside `() => [Item]` says the same thing twice, but `[[Item]]` is stored as `isArray` and `[Item]`.
  if (level.isArray && Array.isArray(type) && typeof level.type === 'function') depth--;
  for (; Array.isArray(type); depth++) type = settle(type[0]);
  const listed = settle(level.enum ?? api.enum);
  return {
    depth,
    type: isBareList ? undefined : type,
    values: typeof listed === 'object' && listed ? enumValues(listed) : undefined,
    alternatives: level.oneOf ?? level.anyOf,
  };
}

/** Swagger calls these functions much later than a tool is defined, so one that fails now only says nothing. */
function settle(lazy: unknown): unknown {
  try {
    return typeof lazy === 'function' && !lazy.prototype ? (lazy as () => unknown)() : lazy;
  } catch {
    return undefined;
  }
}
