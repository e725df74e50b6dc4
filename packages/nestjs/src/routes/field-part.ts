// A parameter that takes one argument: a value of the path, a key of the query or body, or a body that has no class.
import type { JsonObject, JsonSchema } from '@countersign/core';
import { resolveSchema } from '@countersign/core/internal';
import {
  dtosIn,
  fieldSchema,
  fitsInUrl,
  isAnything,
  isDto,
  isErased,
  type DtoOptions,
  type FieldParameter,
} from '@countersign/decorators/internal';
import { typingOfPipes, type PipeTyping } from './pipe-typing.js';
import type { RouteParameter, RoutePart, Source } from './route.js';
import { documentedTyping, typingOfSchema, type Documented } from './swagger.js';
import type { Typing } from './typing.js';

export interface FieldSite {
  readonly place: string;
  readonly method: object;
  readonly dtoOptions: DtoOptions;
}

export interface Wanted {
  readonly source: Source;
  /** Undefined for the whole of the source. */
  readonly key: string | undefined;
  readonly parameter: RouteParameter | undefined;
  /** For a value of the path, which says itself whether it can be left out. */
  readonly optional?: boolean;
}

const LABELS = { params: 'the path', query: 'the query', body: 'the body' } as const;
/** What routers call a wildcard that has no name. No provider takes these as the name of an argument. */
const UNNAMED = ['*', '0'];

export function fieldPart({ place, method, dtoOptions }: FieldSite, wanted: Wanted): RoutePart {
  const { source, key, parameter } = wanted;
  const own = parameter?.options;
  const name = own?.name ?? (source === 'params' && UNNAMED.includes(key!) ? 'path' : (key ?? source));
  const { keywords, type, isConverted, separator, ...said } = typingOf(wanted, method);
  const declared = declaredType(wanted, isConverted);
  const options = {
    ...said,
    ...(type && type !== Array && { type }),
    ...own,
    optional: wanted.optional ?? own?.optional ?? said.optional ?? isOptional(wanted, declared.type),
  };
  // Only the compiler knows the elements of a list that a pipe or Swagger says no more of.
  const usesDeclared = !options.type && (type === Array ? declared.type === Array : !options.enum || own?.enum);
  const compiled = compiledTypeOf(wanted, Boolean(usesDeclared) && !isConverted);
  const field = { index: 0, name, mayBeAny: true, ...(usesDeclared ? declared : { type }), compiled, options };
  const schema = fieldSchema(place, field, dtoOptions);
  const written = { ...(schema.json.properties![name] as JsonObject), ...(!own?.type && keywords) };
  const json = { ...schema.json, properties: { [name]: source === 'body' ? written : asText(written, key) } };
  return {
    label: LABELS[source],
    source,
    parameter,
    field: { name, key },
    // A query can repeat a key. A path has no way to say a list but this.
    textForms:
      source === 'params' && separator ? new Map([[name, (list) => [list].flat().join(separator)]]) : undefined,
    dtos: dtosIn(field).map((dto) => ({ type: dto, options: dtoOptions })),
    isUntyped: isAnything(written),
    schema: { ...schema, json: json as JsonSchema, earlier: undefined },
  };
}

/** As over HTTP, where only `ValidationPipe` refuses a missing value, and only that of a DTO. */
const isOptional = ({ source, key }: Wanted, type: unknown): boolean =>
  key === undefined ? source === 'query' : !isDto(type);

/** From the pipes, then from Nest's `schema` option, then from Swagger. */
function typingOf({ source, key, parameter }: Wanted, method: object): PipeTyping {
  const { type, enum: values, keywords, ...words } = documentedTyping(method, source, key);
  const documented = { type, keywords, ...(values && { enum: values }) };
  const piped = typingOfPipes(parameter?.pipes ?? []);
  const ofSchema = parameter?.schema ? typingOfSchema(inputOf(parameter.schema)) : {};
  const best = [piped, ofSchema, documented].find((one: Typing) => one.type || one.enum) ?? documented;
  // Swagger may know more of the same type, such as its values.
  const agrees = type === best.type || (best.type === Array && Array.isArray(type));
  const merged: Typing = agrees && !best.enum ? { ...best, ...documented } : best;
  return {
    ...words,
    ...merged,
    keywords: { ...merged.keywords, ...piped.keywords },
    ...(piped.optional !== undefined && { optional: piped.optional }),
    separator: piped.separator,
    isConverted: piped.isConverted || parameter?.schema !== undefined,
  };
}

/** A schema that cannot describe itself still checks the value, in its pipe. */
function inputOf(schema: unknown): Documented {
  try {
    return resolveSchema(schema, 'input').json as Documented;
  } catch {
    return {};
  }
}

/** The app's own pipe may make the declared type out of any other, as when it loads an entity by its id. */
function declaredType({ source, parameter }: Wanted, isConverted: boolean): Pick<FieldParameter, 'type'> {
  if (!parameter) return { type: undefined };
  const isKept = !isConverted || (source === 'body' && [String, Array].includes(parameter.type as never));
  return isKept ? { ...parameter, type: isErased(parameter.type) ? undefined : parameter.type } : { type: undefined };
}

/** What `countersign types` says of the value that is sent. It lets no object or `null` into a URL's value. */
function compiledTypeOf({ source, key, parameter }: Wanted, isTypeWanted: boolean): FieldParameter['compiled'] {
  if (!parameter?.compiled) return undefined;
  const { schema, nullable, ...words } = parameter.compiled;
  const isInUrl = source !== 'body' && key !== undefined;
  if (!isTypeWanted || (isInUrl && !fitsInUrl(parameter.compiled))) return words;
  return { ...words, ...(schema && { schema }), ...(source === 'body' && nullable && { nullable }) };
}

/** A URL holds only text, so a value of unknown type must not reach a guard or a query as an object. */
function asText(schema: JsonObject, key: string | undefined): JsonObject {
  if (isAnything(schema)) return { ...schema, type: key === undefined ? 'object' : 'string' };
  const items = (schema.items ?? {}) as JsonObject;
  return schema.type === 'array' && isAnything(items) ? { ...schema, items: { ...items, type: 'string' } } : schema;
}
