import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { argumentsText, DEFAULT_LIMITS } from '@countersign/core/internal';

/** Express adds these. */
type NodeRequest = IncomingMessage & { readonly originalUrl?: string; readonly body?: unknown };

/** Serves a fetch-style handler from `node:http` or Express, before or after a body parser. It never rejects. */
export function toNodeHandler(
  handler: (request: Request) => Promise<Response>,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  return async (incoming, outgoing) => {
    const left = new AbortController();
    outgoing.once('close', () => outgoing.writableFinished || left.abort());
    let status = 400;
    try {
      const request = toRequest(incoming, left.signal);
      status = 500;
      await send(await handler(request), outgoing);
    } catch (error) {
      if (status === 500 && !left.signal.aborted) console.error(error);
      if (outgoing.headersSent) outgoing.destroy();
      else outgoing.writeHead(status).end();
    }
  };
}

function toRequest(incoming: NodeRequest, signal: AbortSignal): Request {
  const { method = 'GET', originalUrl, url = '/' } = incoming;
  const headers = new Headers();
  for (const [name, value] of Object.entries(incoming.headers)) {
    if (!name.startsWith(':')) for (const one of [value ?? []].flat()) headers.append(name, one);
  }
  const scheme = 'encrypted' in incoming.socket ? 'https' : 'http';
  // Only the origin is taken from the header, so that it cannot change the path.
  const { origin } = new URL(
    `${scheme}://${String(incoming.headers.host ?? incoming.headers[':authority'] ?? 'localhost')}`,
  );
  const body = method === 'GET' || method === 'HEAD' ? null : bodyOf(incoming);
  return new Request(origin + (originalUrl ?? url), { method, headers, body, signal, duplex: 'half' });
}

function bodyOf(incoming: NodeRequest): RequestInit['body'] {
  if (!incoming.readableEnded) return Readable.toWeb(incoming) as ReadableStream;
  const { body } = incoming;
  if (body === undefined || Buffer.isBuffer(body)) return body ?? null;
  // A parser has read the stream. If it rounded a long number on the way, the request is refused.
  const read = argumentsText(body, { ...DEFAULT_LIMITS, argumentBytes: Infinity });
  if ('problem' in read) throw new TypeError(read.problem);
  return read.text;
}

async function send(response: Response, outgoing: ServerResponse): Promise<void> {
  outgoing.statusCode = response.status;
  for (const [name, value] of response.headers) {
    outgoing.setHeader(name, name === 'set-cookie' ? response.headers.getSetCookie() : value);
  }
  if (!response.body) return void outgoing.end();
  if (response.headers.get('content-type')?.startsWith('text/event-stream')) outgoing.flushHeaders();
  await pipeline(Readable.fromWeb(response.body), outgoing);
}
