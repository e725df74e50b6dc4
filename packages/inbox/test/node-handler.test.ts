import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { toNodeHandler } from '@countersign/inbox';
import { ExpressAdapter } from '@nestjs/platform-express';

const globals = { Request, Response };
const servers = [];
afterEach(() => {
  jest.restoreAllMocks();
  servers.splice(0).forEach((server) => server.close().closeAllConnections());
});

async function listen(listener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  servers.push(server);
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

/** Express, with the handler at /tools, after a JSON parser and `middleware`. */
function behindExpress(handler, middleware = (_request, _response, next) => next()) {
  const adapter = new ExpressAdapter();
  adapter.registerParserMiddleware();
  return listen(adapter.getInstance().use(middleware).use('/tools', toNodeHandler(handler)));
}

const post = (url, body, headers = {}) =>
  fetch(url, { method: 'POST', body, headers: { 'content-type': 'application/json', ...headers } });
const echo = async (request) => Response.json({ url: request.url, body: await new Request(request).text() });

describe('toNodeHandler', () => {
  it('gives the handler a real Request, and leaves the global classes alone', async () => {
    const url = `${await listen(toNodeHandler(echo))}/a?b=c`;
    expect(await (await post(url, '{ "n": 1 }')).json()).toEqual({ url, body: '{ "n": 1 }' });
    expect(Request).toBe(globals.Request);
    expect(Response).toBe(globals.Response);
  });

  it('gives the whole path and the body after Express has routed and parsed them', async () => {
    const url = `${await behindExpress(echo)}/tools/a?b=c`;
    expect(await (await post(url, '{ "n": 1 }')).json()).toEqual({ url, body: '{"n":1}' });
    expect(await (await post(url, 'plain', { 'content-type': 'text/plain' })).json()).toEqual({ url, body: 'plain' });
  });

  it('answers 400, without the handler, when the parser has rounded a number', async () => {
    const handler = jest.fn(echo);
    expect((await post(`${await behindExpress(handler)}/tools`, '{"n":9100000000000000007}')).status).toBe(400);
    expect(handler).not.toHaveBeenCalled();
  });

  it('gives the headers as middleware left them', async () => {
    const url = await behindExpress(
      async ({ headers }) => Response.json([new Map(headers).get('x-user'), headers.has('x-role')]),
      (request, _response, next) => {
        request.headers['x-user'] = 'ann';
        delete request.headers['x-role'];
        next();
      },
    );
    const response = await post(`${url}/tools`, '{}', { 'x-user': 'bob', 'x-role': 'manager' });
    expect(await response.json()).toEqual(['ann', false]);
  });

  it('sends each cookie in a header of its own', async () => {
    const cookies = ['a=1', 'b=2'];
    const headers = cookies.map((cookie) => ['set-cookie', cookie]);
    const url = await listen(toNodeHandler(async () => new Response(null, { status: 204, headers })));
    expect((await fetch(url)).headers.getSetCookie()).toEqual(cookies);
  });

  it.each([
    ['node:http', (handler) => listen(toNodeHandler(handler))],
    ['Express', behindExpress],
  ])('streams on %s, and aborts the request and the stream when the client leaves', async (_, serve) => {
    let events, request, onCancel;
    const cancelled = new Promise((resolve) => (onCancel = resolve));
    const url = await serve(async (received) => {
      request = received;
      const body = new ReadableStream({ start: (controller) => void (events = controller), cancel: onCancel });
      return new Response(body, { headers: { 'content-type': 'text/event-stream' } });
    });
    const reader = (await post(`${url}/tools`, '{}')).body.getReader();
    events.enqueue(Buffer.from('data: 1\n\n'));
    expect(Buffer.from((await reader.read()).value).toString()).toBe('data: 1\n\n');
    expect(request.signal.aborted).toBe(false);
    await reader.cancel();
    await cancelled;
    expect(request.signal.aborted).toBe(true);
  });

  it('answers an empty 500 when the handler throws, and logs the error', async () => {
    const log = jest.spyOn(console, 'error').mockImplementation(() => {});
    const error = new Error('password=hunter2');
    const response = await fetch(await listen(toNodeHandler(() => Promise.reject(error))));
    expect([response.status, await response.text(), log.mock.calls]).toEqual([500, '', [[error]]]);
  });
});
