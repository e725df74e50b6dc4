import { defineTool, ToolNameConflictError } from '@countersign/core';
import { memoryStore } from '@countersign/loop';
import { createMcpHandler, serveStdio, type McpHandlerOptions } from '@countersign/mcp';
import { describe, expect, it, jest } from '@jest/globals';
import { handlerOf, messageOf, post, shop, textOf } from './serve.js';

const LIST = { method: 'tools/list' };
const INITIALIZE = {
  method: 'initialize',
  params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } },
};
const namesIn = async (response: Promise<Response>) =>
  (await messageOf(response)).result.tools.map(({ name }: { name: string }) => name);

describe('the set-up', () => {
  it.each<[string, object]>([
    ['authenticate', { authenticate: undefined }],
    ['allowedOrigins', { allowedOrigins: ['*'] }],
    ['allowedOrigins', { allowedOrigins: ['app.test'] }],
    ['allowedHosts', { allowedHosts: ['https://app.test'] }],
    ['maxBodyBytes', { maxBodyBytes: 0 }],
    ['statusTool', { statusTool: 'a b' }],
    ['agent', { agent: 'nobody' }],
  ])('refuses a bad %s', (option, options) => {
    expect(() => handlerOf(shop().runtime, options)).toThrow(option);
  });

  it.each(['agents', 'Agent', 'allowedHost', 'allowOrigins', 'tools'])(
    'refuses the option %s, which would leave the server open if ignored',
    (name) => {
      expect(() => handlerOf(shop().runtime, { [name]: 'public' })).toThrow(`no option "${name}"`);
    },
  );

  it.each(['agents', 'principle'])('refuses the option %s on stdio', async (name) => {
    await expect(serveStdio(shop().runtime, { [name]: 'public' })).rejects.toThrow(`no option "${name}"`);
  });

  it('warns once of any other unknown option, and serves', async () => {
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
    const handlers = [1, 2].map(() => handlerOf(shop().runtime, { colour: 'red' }));
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/createMcpHandler.*"colour"/), 'CountersignWarning']]);
    warn.mockRestore();
    expect((await handlers[0](post(LIST))).status).toBe(200);
  });

  it("refuses a tool with the status tool's name, until one is renamed", async () => {
    const tools = [defineTool({ name: 'countersign_status', inputSchema: {}, approval: 'always', handler: () => 1 })];
    const { runtime } = shop({ tools });
    expect(() => createMcpHandler(runtime, { authenticate: () => null })).toThrow(ToolNameConflictError);
    await expect(serveStdio(runtime)).rejects.toThrow(ToolNameConflictError);
    expect(await namesIn(handlerOf(runtime, { statusTool: 'outcome' })(post(LIST)))).toEqual([
      'countersign_status',
      'outcome',
    ]);
  });

  it("serves only an agent's tools, and no status tool if none can wait", async () => {
    const handler = handlerOf(shop({ agents: { counter: { tools: ['stock'] } } }).runtime, { agent: 'counter' });
    expect(await namesIn(handler(post(LIST)))).toEqual(['stock']);
    expect((await messageOf(handler(post({ method: 'tools/call', params: { name: 'count' } })))).error.code).toBe(
      -32602,
    );
  });
});

describe('a request', () => {
  const allowedOrigins = ['https://app.test'];
  it.each<[string, number, Partial<McpHandlerOptions>, Record<string, string>, unknown?]>([
    ['with no principal', 401, {}, { 'x-user': '' }, LIST],
    [
      "with authenticate's own response",
      418,
      { authenticate: async () => new Response(null, { status: 418 }) },
      {},
      LIST,
    ],
    ['with a principal that has no id', 500, { authenticate: () => ({}) as never }, {}, LIST],
    ['from a foreign page', 403, { allowedOrigins }, { origin: 'https://other.test' }, LIST],
    ['from a listed page', 200, { allowedOrigins }, { origin: 'https://app.test' }, LIST],
    ['from a listed host on another scheme', 403, { allowedOrigins }, { origin: 'http://app.test' }, LIST],
    ['from an opaque origin', 403, {}, { origin: 'null' }, LIST],
    ['from a rebound name', 403, {}, { origin: 'http://rebound.test', host: 'rebound.test' }, LIST],
    ['from its own loopback page', 200, {}, { origin: 'http://localhost' }, LIST],
    ['from another local port', 403, {}, { origin: 'http://localhost:81' }, LIST],
    ['to an unlisted host', 403, { allowedHosts: ['api.test'] }, {}, LIST],
    ['to a listed host', 200, { allowedHosts: ['api.test'] }, { host: 'api.test:8443' }, LIST],
    ['that is too large', 413, { maxBodyBytes: 10 }, {}, LIST],
    ['that is not JSON', 400, {}, {}, '{'],
    ['that is null', 400, {}, {}, 'null'],
    ['from a form', 415, {}, { 'content-type': 'text/plain' }, LIST],
  ])('%s gets %i', async (_case, status, options, headers, body) => {
    const response = await handlerOf(shop({ onError: () => undefined }).runtime, options)(post(body, headers));
    await response.text();
    expect(response.status).toBe(status);
  });

  it("never shows a store's failure to the client", async () => {
    const onError = jest.fn();
    const store = Object.assign(memoryStore(), { append: () => Promise.reject(new Error('password=hunter2')) });
    const handler = handlerOf(shop({ store, onError }).runtime);
    const { error } = await messageOf(handler(post({ method: 'tools/call', params: { name: 'count' } })));
    expect(error).toEqual({ code: -32603, message: expect.stringMatching(/^Internal error \(err_\w+\)\.$/) });
    expect(onError).toHaveBeenCalledTimes(1);
  });

  it.each(['{"amount":9007199254740993}', '{"amount":1e999}', '{"amount":5,"__proto__":{"amount":6}}'])(
    'with the arguments %s fares as it does in runtime.call',
    async (text) => {
      const { runtime } = shop();
      const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"refund","arguments":${text}}}`;
      const { result } = await messageOf(handlerOf(runtime)(post(body)));
      const { status } = await runtime.call({ name: 'refund', arguments: text });
      expect([result._meta['countersign/status'], textOf(result)]).toEqual([status, expect.any(String)]);
    },
  );

  it.each([{}, { name: 7 }, { name: 'count', arguments: 'text' }])('with the params %j is refused', async (params) => {
    const { error } = await messageOf(handlerOf(shop().runtime)(post({ method: 'tools/call', params })));
    expect(error.code).toBe(-32602);
  });

  it('gets its progress in order, before its result', async () => {
    const response = await handlerOf(shop().runtime)(
      post({ method: 'tools/call', params: { name: 'count', _meta: { progressToken: 0 } } }),
    );
    const messages = [...(await response.text()).matchAll(/^data: (.+)$/gm)].map(([, json]) => JSON.parse(json!));
    expect(messages.map(({ params, result }) => params?.progress ?? textOf(result))).toEqual([1, 5, 'counted']);
  });

  it('gets 503 after close', async () => {
    const handler = handlerOf(shop().runtime);
    await handler.close();
    expect((await handler(post(LIST))).status).toBe(503);
  });
});

describe('a session', () => {
  function site(options: Partial<McpHandlerOptions> = {}) {
    const handler = handlerOf(shop().runtime, options);
    const send = async (body: object, headers: Record<string, string>) => {
      const response = await handler(post(body, headers));
      await response.text();
      return response;
    };
    const begin = async (user = 'clerk') => (await send(INITIALIZE, { 'x-user': user })).headers.get('mcp-session-id')!;
    const statusOf = async (id: string, headers = {}) =>
      (await send(LIST, { 'mcp-session-id': id, ...headers })).status;
    return { handler, begin, statusOf };
  }

  it("is its principal's alone, with the roles of each request", async () => {
    const { handler, begin, statusOf } = site();
    const id = await begin();
    expect([await statusOf(id, { 'x-user': 'other' }), await statusOf(id, { 'x-tenant': 'south' })]).toEqual([
      404, 404,
    ]);
    expect(await namesIn(handler(post(LIST, { 'mcp-session-id': id, 'x-roles': 'manager' })))).toContain('payroll');
    expect(await namesIn(handler(post(LIST, { 'mcp-session-id': id })))).not.toContain('payroll');
  });

  it("gives way only to its own principal's newer ones", async () => {
    const { begin, statusOf } = site();
    const [theirs, first] = [await begin('other'), await begin()];
    for (let i = 0; i < 32; i++) await begin();
    expect([await statusOf(first), await statusOf(theirs, { 'x-user': 'other' })]).toEqual([404, 200]);
  });

  it('is not opened past the limit, until one has been idle for an hour', async () => {
    const { begin, statusOf } = site({ maxSessions: 1 });
    const id = await begin();
    expect(await begin('other')).toBeNull();
    const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_600_001);
    try {
      expect([await begin('other'), await statusOf(id)]).toEqual([expect.any(String), 404]);
    } finally {
      clock.mockRestore();
    }
  });
});
