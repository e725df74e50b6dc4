import { fieldNamesOf, type DeclaredMethod } from '@countersign/core/internal';
import {
  canJoin,
  dtoOptionsOf,
  hasLoadedTypes,
  isPlainInput,
  joinSchemas,
  needsNest,
  oneInputOf,
  parametersOf,
  type OneInput,
} from '@countersign/decorators/internal';
import { StreamableFile, type Type } from '@nestjs/common';
import { SSE_METADATA } from '@nestjs/common/constants.js';
import { readingsOf } from '../validation-pipes.js';
import { dtoPart, schemaSourceOf, withinPath } from './dto-part.js';
import { fieldPart, type FieldSite } from './field-part.js';
import { DEFAULT_WILDCARD_KEY, formsOf } from './path-forms.js';
import { routeParametersOf } from './route-parameters.js';
import type { RoutePaths } from './route-paths.js';
import { isSource, type Endpoint, type Route, type RouteParameter, type RoutePart, type Source } from './route.js';

/** What the app around a method adds to its declaration. */
export interface RouteSite {
  readonly type: Type;
  /** With the metadata of its wrappers and parents. */
  readonly method: object;
  readonly paths: RoutePaths | undefined;
  /** The instances that exist at start-up: the global pipes, those of the class and the method, and then `own`. */
  pipes(own: readonly object[]): unknown[];
}

interface Reading {
  readonly declared: DeclaredMethod;
  readonly site: RouteSite;
  readonly oneInput: OneInput | undefined;
  readonly endpoint: Endpoint | undefined;
  readonly parameters: readonly RouteParameter[];
  readonly ignoresCompiledTypes?: boolean;
}

/** Works out a route's arguments. Throws a `TypeError` that says what stops it from being a tool. */
export function readRoute(declared: DeclaredMethod, site: RouteSite): Route {
  const oneInput = oneInputShapeOf(declared);
  const parameters = routeParametersOf(declared, site.type, oneInput);
  const endpoint = site.paths && endpointOf(site.paths, parameters);
  const reading = { declared, site, oneInput, endpoint, parameters };
  if (!oneInput) requireOneResult(reading);
  if (!endpoint) requireNoHttp(reading);
  const route = routeOf(reading);
  return hasLoadedTypes() ? { ...route, earlier: withoutCompiledTypes(route, reading) } : route;
}

function routeOf(reading: Reading): Route {
  const { declared, oneInput, endpoint, parameters } = reading;
  const own = parameterParts(reading);
  const canTakePath = !oneInput || own.every(({ schema }) => canJoin(schema.json));
  const parts = [...own, ...(canTakePath ? unboundParts(reading, own) : [])].toSorted(inOrderOf(endpoint));
  const route = { endpoint, parameters, parts, json: joinSchemas(declared.place, parts), takesOneInput: !!oneInput };
  return { ...route, earlier: oneInput && earlierOf(route, own, oneInput) };
}

/** Set for a method that takes one input and the context, as a tool outside Nest can. */
function oneInputShapeOf(declared: DeclaredMethod): OneInput | undefined {
  const parameters = parametersOf(declared.prototype, declared.member) ?? [];
  if (needsNest(declared) || parameters.some(({ options }) => options)) return undefined;
  const shape = oneInputOf(declared);
  if (typeof shape === 'string') return undefined;
  // A body with no class stays one argument when `countersign types` describes it, since policies name that argument.
  const input = parameters[shape.inputAt ?? -1];
  return input && declared.options.inputSchema === undefined && isPlainInput(input) ? undefined : shape;
}

function endpointOf({ method, paths }: RoutePaths, parameters: readonly RouteParameter[]): Endpoint {
  const bound = parameters.filter(({ from }) => from === 'params').map(({ data }) => String(data));
  const wildcardKey = ['*', '0'].find((key) => bound.includes(key)) ?? DEFAULT_WILDCARD_KEY;
  return { method, forms: paths.flatMap((path) => formsOf(path, wildcardKey)) };
}

function requireOneResult({ declared: { prototype, member, place }, site }: Reading): void {
  const isFile = Reflect.getMetadata('design:returntype', prototype, member) === StreamableFile;
  if (!isFile && !Reflect.getMetadata(SSE_METADATA, site.method)) return;
  throw new TypeError(
    `${place}: it sends ${isFile ? 'a file' : 'a stream of events'}, and a tool has one result, as text or JSON. ` +
      'Make a tool of the service method that it calls.',
  );
}

/** GraphQL's and microservices' decorators are recorded under the same numbers, and mean other things. */
function requireNoHttp({ declared, parameters }: Reading): void {
  const stray = parameters.find(({ from }) => !['body', 'query', 'custom', 'context'].includes(from));
  if (!stray) return;
  throw new TypeError(
    `${declared.place}: parameter ${stray.index + 1} has one of Nest's decorators, and the method is no HTTP route. ` +
      'To make it an argument, use @ToolParam({ name }) from @countersign/decorators.',
  );
}

function parameterParts(reading: Reading): RoutePart[] {
  const { declared, site, oneInput, endpoint, parameters, ignoresCompiledTypes } = reading;
  const described = describedParameter(reading);
  const keys = pathKeysOf(endpoint);
  const parts = parameters.flatMap((parameter): RoutePart[] => {
    const { from: source, data, pipes, options } = parameter;
    if (!isSource(source)) return [];
    const key = data ? String(data) : undefined;
    const { expectedType, ...readings } = readingsOf(site.pipes(pipes));
    const dtoOptions = { ...dtoOptionsOf(declared.options, readings.options), ignoresCompiledTypes };
    const given = parameter === described ? declared.options.inputSchema : undefined;
    const whole = key === undefined && !options && (given ?? schemaSourceOf(parameter, expectedType));
    if (whole) {
      const part = dtoPart(source, parameter, whole, { ...readings, options: dtoOptions });
      return [source === 'params' ? { ...part, schema: withinPath(part.schema, keys) } : part];
    }
    if (key === undefined && source !== 'params' && !options && parameter.type === undefined) {
      throw new TypeError(
        `${declared.place}: the compiler recorded no type for parameter ${parameter.index + 1}, so its DTO would go ` +
          'unchecked. tsx and esbuild never record one: run "countersign types", or add @Tool({ inputSchema: YourDto }). ' +
          'Under tsc or SWC, turn on "emitDecoratorMetadata" and look for a circular import.',
      );
    }
    const fieldSite = { place: declared.place, method: site.method, dtoOptions };
    if (source !== 'params') return [fieldPart(fieldSite, { source, key, parameter })];
    // These read `request.params` when the handler starts, like a custom decorator.
    if (key === undefined || !keys.includes(key)) return [];
    return [fieldPart(fieldSite, { source, key, parameter, optional: !isAlwaysInPath(endpoint, key) })];
  });
  if (!oneInput || oneInput.inputAt !== undefined) return parts;
  // The method reads no input. Its policy and its guards still do.
  return [...parts, dtoPart('body', undefined, oneInput.source, { options: { ignoresCompiledTypes }, others: [] })];
}

/** The parameter that `@Tool({ inputSchema })` is for. */
function describedParameter({ declared, oneInput, parameters }: Reading): RouteParameter | undefined {
  if (declared.options.inputSchema === undefined) return undefined;
  if (oneInput) return parameters.find(({ index }) => index === oneInput.inputAt);
  const wholeOf = (source: Source): RouteParameter | undefined =>
    parameters.find(({ from, data, options }) => from === source && !data && !options);
  const found = wholeOf('body') ?? wholeOf('query');
  if (found) return found;
  throw new TypeError(
    `${declared.place}: inputSchema describes a whole @Body() or @Query(), and this route has neither. ` +
      'Remove it, and describe single values with @ToolParam.',
  );
}

/** The path's parameters that the handler does not take one by one. Guards and decorators still read them. */
function unboundParts({ declared, site, oneInput, endpoint }: Reading, own: readonly RoutePart[]): RoutePart[] {
  const fieldSite: FieldSite = { place: declared.place, method: site.method, dtoOptions: {} };
  const isBound = (key: string): boolean => own.some(({ source, field }) => source === 'params' && field?.key === key);
  const isInDto = (key: string): boolean => own.some(({ schema }) => fieldNamesOf(schema.json).includes(key));
  return pathKeysOf(endpoint)
    .filter((key) => !isBound(key))
    .map((key) => {
      const optional = oneInput !== undefined || !isAlwaysInPath(endpoint, key);
      const part = fieldPart(fieldSite, { source: 'params', key, parameter: undefined, optional });
      // No code relies on the type that Swagger gives it, so the DTO's comes first.
      return isInDto(key) ? { ...part, isUntyped: true } : part;
    });
}

const pathKeysOf = (endpoint: Endpoint | undefined): string[] => [
  ...new Set(endpoint?.forms.flatMap(({ parameters }) => parameters.map(({ key }) => key))),
];

const isAlwaysInPath = (endpoint: Endpoint | undefined, key: string): boolean =>
  endpoint!.forms.every(({ parameters }) => parameters.some((one) => one.key === key));

/** The path's parameters first, as they stand in it. */
function inOrderOf(endpoint: Endpoint | undefined): (a: RoutePart, b: RoutePart) => number {
  const keys = pathKeysOf(endpoint);
  const rank = ({ source, field }: RoutePart): number =>
    source === 'params' ? keys.indexOf(field?.key ?? '') : keys.length;
  return (a, b) => rank(a) - rank(b);
}

/** The first release took the one input and nothing else, and told pipes that it was the body. */
function earlierOf(route: Route, own: readonly RoutePart[], { inputAt }: OneInput): Route | undefined {
  const part = own.find(({ parameter }) => parameter?.index === inputAt)!;
  const schema = part.schema.earlier ?? part.schema;
  if (schema === part.schema && route.parts.length === 1 && part.source === 'body') return undefined;
  const parameter = part.parameter && { ...part.parameter, from: 'body' as const };
  return { ...route, parts: [{ ...part, parameter, schema, otherReadings: [] }], json: schema.json };
}

/** The route before `countersign types` was turned on, for the requests that were stored then. */
function withoutCompiledTypes(route: Route, reading: Reading): Route | undefined {
  const parameters = reading.parameters.map(({ compiled, ...one }) => ({
    ...one,
    type: compiled ? compiled.recorded : one.type,
  }));
  const layoutOf = ({ parts }: Route): string => JSON.stringify(parts.map(({ source, field }) => [source, field]));
  try {
    const earlier = routeOf({ ...reading, parameters, ignoresCompiledTypes: true });
    // The guards' request is filled by today's route, and would be wrong for arguments that were laid out otherwise.
    return layoutOf(earlier) === layoutOf(route) ? earlier : undefined;
  } catch {
    // Read that way, the route could not start, so no request was stored for it.
    return undefined;
  }
}
