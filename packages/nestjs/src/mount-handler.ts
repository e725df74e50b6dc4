import type { IncomingMessage, ServerResponse } from 'node:http';
import { checkOptions, is, type OptionRules } from '@countersign/core/internal';
import { toNodeHandler } from '@countersign/inbox';
import type { Authenticated } from '@countersign/loop/http';
import type { HttpAdapterHost } from '@nestjs/core';

export type HttpAdapter = HttpAdapterHost['httpAdapter'];

export interface MountOptions {
  /** From the server's root: a global prefix does not apply. */
  readonly path?: string;
  /**
   * Who sent the request, which is Express's or Fastify's own, after the app's middleware. Guards do not run on these
   * routes. Nothing, or a 401 or 403 exception, refuses it. A `Response` is sent as it is.
   */
  authenticate(request: {
    readonly headers: IncomingMessage['headers'];
    readonly user?: unknown;
  }): Authenticated | Promise<Authenticated>;
}

type Authenticate = (request: Request) => Promise<Authenticated>;

interface FastifyReply {
  readonly raw: ServerResponse;
  hijack(): void;
}

/** The handler checks the other options. */
const RULES: OptionRules<MountOptions> = {
  path: [
    (path) => typeof path === 'string' && /^\/?[\w.~-]+(\/[\w.~-]+)*\/?$/.test(path),
    "a path such as '/ops/tools'",
  ],
  authenticate: is.required([is.function[0], 'a function from the request to its principal, or to nothing']),
};

/** Routes `path`, and all below it, to the fetch-style handler that `create` makes. `option` names it in errors. */
export function mountHandler<Handler extends (request: Request) => Promise<Response>>(
  adapter: HttpAdapter | undefined,
  option: string,
  options: MountOptions,
  create: (path: string, authenticate: Authenticate) => Handler,
): Handler {
  const own = { path: options.path ?? option, authenticate: options.authenticate };
  checkOptions(`CountersignModule: ${option}`, own, RULES, { code: 'invalid_setup' });
  const path = `/${own.path.replace(/^\/|\/$/g, '')}`;
  const nestRequests = new WeakMap<Request, IncomingMessage>();
  const handler = create(path, async (request) => {
    try {
      return await options.authenticate(nestRequests.get(request)!);
    } catch (error) {
      const status = (error as { getStatus?(): number } | undefined)?.getStatus?.();
      if (status === 401 || status === 403) return undefined;
      throw error;
    }
  });
  // A standalone application, such as a worker process, shares its options and has no server.
  if (!adapter) return handler;

  const serve = (nestRequest: IncomingMessage, raw: IncomingMessage, response: ServerResponse): Promise<void> =>
    toNodeHandler((request) => (nestRequests.set(request, nestRequest), handler(request)))(raw, response);
  if (adapter.getType() !== 'fastify') {
    adapter.use(path, (request: IncomingMessage, response: ServerResponse) => serve(request, request, response));
    return handler;
  }
  for (const route of [path, `${path}/*`]) {
    adapter
      .getInstance()
      .all(route, (request: IncomingMessage & { raw: IncomingMessage; body: unknown }, reply: FastifyReply) => {
        reply.hijack();
        return serve(request, Object.assign(request.raw, { body: request.body }), reply.raw);
      });
  }
  return handler;
}
