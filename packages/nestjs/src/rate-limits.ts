// @nestjs/throttler's guard counts every time that it is asked, and by the client's address, which a tool call lacks.
import type { CallScope } from './call-scope.js';
import type { ToolRequest } from './tool-request.js';

/** By name, since that package need not be installed. */
export function isThrottler(type: unknown): boolean {
  return typeof type === 'function' && (type.name === 'ThrottlerGuard' || isThrottler(Object.getPrototypeOf(type)));
}

/** The request with the caller in place of an address. Only the throttler sees it, because it is no address. */
export function requestForThrottler({ request, principal }: CallScope): ToolRequest {
  const caller = `tool-call:${JSON.stringify([principal?.tenant ?? null, principal?.id ?? null])}`;
  return Object.assign(Object.create(request) as ToolRequest, {
    ip: Reflect.get(request, 'ip') ?? caller,
    ips: Reflect.get(request, 'ips') ?? [],
  });
}
