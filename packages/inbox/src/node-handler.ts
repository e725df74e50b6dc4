import type { IncomingMessage, ServerResponse } from 'node:http';
import { argumentsText, DEFAULT_LIMITS } from '@countersign/core/internal';
import { getRequestListener } from '@hono/node-server';

/** Express adds these. */
type NodeRequest = IncomingMessage & { readonly originalUrl?: string; readonly body?: unknown };

/** Serves a fetch-style handler from `node:http` or Express, before or after a body parser. It never rejects. */
export function toNodeHandler(
  handler: (request: Request) => Promise<Response>,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  async function serve(received: Request, incoming: NodeRequest): Promise<Response> {
    let request: Request | undefined;
    try {
      request = afterMiddleware(received, incoming);
      return await handler(request);
    } catch (error) {
      if (request && !request.signal.aborted) console.error(error);
      return new Response(null, { status: request ? 500 : 400 });
    }
  }
  const [draining, notDraining] = [true, false].map((autoCleanupIncoming) =>
    getRequestListener((received, { incoming }) => serve(received, incoming as NodeRequest), {
      overrideGlobalObjects: false,
      hostname: 'localhost',
      autoCleanupIncoming,
    }),
  );
  // Draining an unread body needs a real socket, which a request from Fastify's `inject` has not.
  return (request, response) => ('destroySoon' in request.socket ? draining! : notDraining!)(request, response);
}

/**
 * The request with the path that the client sent, and the headers and body as middleware left them. It is also a real
 * `Request`: the adapter's own is a look-alike, which `new Request(request)` and `fetch(request)` refuse.
 */
function afterMiddleware(received: Request, incoming: NodeRequest): Request {
  const { method, signal } = received;
  const url = incoming.originalUrl ? new URL(received.url).origin + incoming.originalUrl : received.url;
  const headers = new Headers();
  for (const [name, value] of Object.entries(incoming.headers)) {
    if (!name.startsWith(':')) for (const one of [value ?? []].flat()) headers.append(name, one);
  }
  const wasParsed = incoming.readableEnded && method !== 'GET' && method !== 'HEAD';
  const body = wasParsed ? serializeBody(incoming.body) : received.body;
  return new Request(url, { method, headers, body, signal, duplex: 'half' });
}

/** Throws if the parser may have rounded a long number. */
function serializeBody(body: unknown): RequestInit['body'] {
  if (body === undefined || Buffer.isBuffer(body)) return body ?? null;
  const serialized = argumentsText(body, { ...DEFAULT_LIMITS, argumentBytes: Infinity });
  if ('problem' in serialized) throw new TypeError(serialized.problem);
  return serialized.text;
}
