import type { ToolContext } from '@countersign/core';
import type { ArgumentMetadata, ExecutionContext, PipeTransform } from '@nestjs/common';
import type { Route, RouteParameter } from './route.js';

export interface HandlerScope {
  readonly ctx: ToolContext;
  readonly context: ExecutionContext;
  /** What validation made for the parameters that take arguments, by their index. */
  readonly values: ReadonlyMap<number, unknown>;
  pipesOf(parameter: RouteParameter): Promise<PipeTransform[]>;
}

/** Nest runs no pipes for the others. */
const PIPE_TYPES: Readonly<Record<string, string | undefined>> = {
  params: 'param',
  query: 'query',
  body: 'body',
  custom: 'custom',
  cookies: 'custom',
  signedCookies: 'custom',
};

/** What a pipe is told of a parameter. */
export const metadataOf = ({ from, type, data, schema }: RouteParameter): ArgumentMetadata =>
  ({ type: PIPE_TYPES[from], metatype: type, data, schema }) as ArgumentMetadata;

/** The handler's arguments, in order. Those that the model does not give are read from the request now, as in Nest. */
export async function handlerArguments({ parameters }: Route, scope: HandlerScope): Promise<unknown[]> {
  const values: unknown[] = [];
  for (const parameter of parameters) {
    const { index, from } = parameter;
    if (scope.values.has(index)) {
      values[index] = scope.values.get(index);
      continue;
    }
    let value = await extract(parameter, scope);
    for (const pipe of PIPE_TYPES[from] ? await scope.pipesOf(parameter) : []) {
      value = await pipe.transform(value, metadataOf(parameter));
    }
    values[index] = value;
  }
  return values;
}

function extract({ from, data, factory }: RouteParameter, { ctx, context }: HandlerScope): unknown {
  const http = context.switchToHttp();
  if (from === 'context') return ctx;
  if (from === 'custom') return factory!(data, context);
  if (from === 'request') return http.getRequest();
  if (from === 'response') return http.getResponse();
  const whole = http.getRequest<Record<string, Record<string, unknown> | undefined>>()[from];
  if (typeof data !== 'string' || !data) return whole;
  return whole?.[from === 'headers' ? data.toLowerCase() : data];
}
