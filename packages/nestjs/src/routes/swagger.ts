// Reads what @nestjs/swagger's decorators have recorded on a route. That package need not be installed.
import type { JsonValue } from '@countersign/core';
import type { ParamType } from '@countersign/decorators';
import { isDto } from '@countersign/decorators/internal';
import type { Source } from './route.js';
import { INTEGER, SCALARS, type Typing } from './typing.js';

/** The options of `@ApiParam`, `@ApiQuery` or `@ApiBody`, or JSON Schema. */
export interface Documented {
  readonly name?: string;
  readonly in?: string;
  readonly description?: string;
  readonly required?: unknown;
  readonly example?: JsonValue;
  readonly type?: unknown;
  readonly isArray?: boolean;
  readonly enum?: readonly string[];
  readonly items?: Documented;
  readonly schema?: Documented;
}

const JSON_TYPES: readonly unknown[] = [String, Number, Boolean, Date, Object, Array];
const LOCATIONS = { params: 'path', query: 'query', body: 'body' } as const;

/** From `@ApiOperation`. */
export function descriptionOf(method: object): string | undefined {
  const { summary, description } = (Reflect.getMetadata('swagger/apiOperation', method) ?? {}) as Record<
    string,
    string
  >;
  return [...new Set([summary, description])].filter(Boolean).join('\n\n') || undefined;
}

function documentedIn(method: object, source: Source): Documented[] {
  const all = (Reflect.getMetadata('swagger/apiParameters', method) ?? []) as Documented[];
  return all.filter((one) => one.in === LOCATIONS[source]);
}

const keyOf = (one: Documented): string | undefined => (one.in === 'body' ? undefined : one.name || undefined);

/** `undefined` stands for the whole of the source. */
export const documentedKeys = (method: object, source: Source): (string | undefined)[] => [
  ...new Set(documentedIn(method, source).map(keyOf)),
];

/** With no `key`, the whole body or query. Swagger has no decorator for one key of a body. */
export function documentedTyping(method: object, source: Source, key: string | undefined): Typing {
  const found = documentedIn(method, source).find((one) => keyOf(one) === key);
  if (!found) return {};
  const { description, example, required, type, isArray } = found;
  // `@ApiBody` records String when it is given no type.
  const isUntyped = source === 'body' && type === String && !isArray;
  return {
    ...typingOfSchema({ ...found, ...(isUntyped && { type: undefined }), ...found.schema }),
    ...(description && { description }),
    ...(example !== undefined && { examples: [example] }),
    optional: required === false,
  };
}

export function typingOfSchema({ type, isArray, items, enum: values }: Documented): Typing {
  if (isArray || type === 'array') {
    const item = typingOfSchema(items ?? { type: type === 'array' ? undefined : type });
    return { ...(item.enum && { enum: item.enum }), type: item.type && item.type !== Array ? [item.type] : Array };
  }
  const allowed = Array.isArray(values) && values.length > 0 && { enum: values };
  if (type === 'integer') return { ...INTEGER, ...allowed };
  if (type === 'object') return { type: Object };
  const known = JSON_TYPES.includes(type) || isDto(type) ? (type as ParamType) : SCALARS[String(type)];
  return { ...allowed, ...(known && { type: known }) };
}
