import type { DeclaredMethod } from '@countersign/core/internal';
import { isContext, parametersOf, type MethodParameter, type OneInput } from '@countersign/decorators/internal';
import type { Type } from '@nestjs/common';
import { RESPONSE_PASSTHROUGH_METADATA, ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import type { RouteParameter } from './route.js';

type Recorded = Pick<RouteParameter, 'index' | 'data' | 'schema' | 'factory'> & { readonly pipes?: object[] };

/** By Nest's `RouteParamtypes`, whose numbers do not change. */
const FROM: Readonly<Record<string, RouteParameter['from']>> = {
  0: 'request',
  1: 'response',
  3: 'body',
  4: 'query',
  5: 'params',
  6: 'headers',
  7: 'session',
  10: 'hosts',
  11: 'ip',
  14: 'cookies',
  15: 'signedCookies',
};

const UPLOAD = 'takes an upload, and a tool call has no files. Make a tool of the service method that it calls.';
const REFUSED: Readonly<Record<string, string>> = {
  2: 'is @Next(), and a tool call has no next handler. Make a tool of the service method that it calls.',
  8: UPLOAD,
  9: UPLOAD,
  12: 'is @RawBody(), and a tool call has only JSON. Make a tool of the service method that it calls.',
};
const RAW_RESPONSE =
  'is @Res(), so the method sends its own response, and a tool call would have no result. ' +
  'Use @Res({ passthrough: true }), and return the result.';

/** The parameters that get a value, in order. Throws if a tool call cannot give one of them its value. */
export function routeParametersOf(
  declared: DeclaredMethod,
  type: Type,
  oneInput: OneInput | undefined,
): RouteParameter[] {
  const { member, place } = declared;
  const recorded = Object.entries<Recorded>(Reflect.getMetadata(ROUTE_ARGS_METADATA, type, member) ?? {});
  const known = knownParameters(declared, type);
  const length = Math.max(
    known.length,
    oneInput?.takesContext.length ?? 0,
    ...recorded.map(([, one]) => one.index + 1),
  );
  return Array.from({ length }).flatMap((_, index): RouteParameter[] => {
    const parameter = known[index] ?? { index, type: undefined, options: undefined };
    const [key, decorator] = recorded.findLast(([, one]) => one.index === index) ?? [];
    if (!key || !decorator) return undecorated(parameter, oneInput);
    const [kind = ''] = key.split(':');
    const from = decorator.factory ? 'custom' : FROM[kind];
    const refusal = (why: string): TypeError => new TypeError(`${place}: parameter ${index + 1} ${why}`);
    if (!from) throw refusal(REFUSED[kind] ?? 'has a decorator that a tool call has no value for.');
    if (from === 'response' && !Reflect.getMetadata(RESPONSE_PASSTHROUGH_METADATA, type, member))
      throw refusal(RAW_RESPONSE);
    const { data, schema, factory, pipes = [] } = decorator;
    return [{ ...parameter, from, data, schema, factory, pipes }];
  });
}

/** Over HTTP such a parameter is undefined, so the model may fill it only where that was asked for. */
function undecorated(parameter: MethodParameter, oneInput: OneInput | undefined): RouteParameter[] {
  const { index, type, options } = parameter;
  if (isContext(type) || oneInput?.takesContext[index]) return [{ ...parameter, from: 'context', pipes: [] }];
  return options || oneInput?.inputAt === index ? [{ ...parameter, from: 'body', data: options?.name, pipes: [] }] : [];
}

/** An override that decorates its parameters again has its own types. It keeps the parent's `@ToolParam`s. */
function knownParameters({ prototype, member }: DeclaredMethod, type: Type): MethodParameter[] {
  const declared = parametersOf(prototype, member) ?? [];
  let host = type.prototype as object;
  while (host !== prototype && !Reflect.hasOwnMetadata(ROUTE_ARGS_METADATA, host.constructor, member)) {
    host = Object.getPrototypeOf(host) as object;
  }
  const own = parametersOf(host, member) ?? declared;
  return own.map((one) => ({ ...one, options: one.options ?? declared[one.index]?.options }));
}
