import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmod, mkdir, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { buffer, json } from 'node:stream/consumers';

interface Box {
  readonly folder: string;
  readonly request: { readonly env?: Record<string, string> };
  readonly running: Map<ChildProcess, ServerResponse>;
  state: string;
}

interface Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly url: URL;
  readonly id: string;
  readonly box: Box;
}

export type StandIn = Awaited<ReturnType<typeof startStandIn>>;

/** The routes of an OpenSandbox server that the SDK calls here. A sandbox is a temporary folder, and commands run. */
export async function startStandIn(apiKey: string) {
  const root = await realpath(await mkdtemp(`${tmpdir()}/countersign-stand-in-`));
  const boxes = new Map<string, Box>();
  const describe = (id: string, { state }: Box) => ({ id, status: { state }, createdAt: new Date().toISOString() });

  async function remove(id: string, box: Box): Promise<void> {
    boxes.delete(id);
    for (const child of box.running.keys()) killGroup(child);
    await rm(box.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  const endpoint = ({ response, id }: Exchange) => reply(response, 200, { endpoint: `${host}/execd/${id}` });
  const routes: Record<string, (exchange: Exchange) => unknown> = {
    'GET /v1/sandboxes': ({ response, id, box }) => reply(response, 200, describe(id, box)),
    'DELETE /v1/sandboxes': ({ response, id, box }) =>
      box.state === 'Stopping'
        ? reply(response, 409, { message: 'Already stopping' })
        : remove(id, box).then(() => response.writeHead(204).end()),
    'POST /v1/sandboxes/resume': ({ response, box }) => {
      box.state = 'Running';
      reply(response, 202, {});
    },
    'GET /v1/sandboxes/endpoints/44772': endpoint,
    'GET /v1/sandboxes/endpoints/18080': endpoint,
    'GET /execd/ping': ({ response }) => response.end(),
    'POST /execd/command': command,
    'POST /execd/files/upload': upload,
    'GET /execd/files/download': download,
  };

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const url = new URL(request.url!, `http://${host}`);
    if (url.pathname.startsWith('/v1/') && request.headers['open-sandbox-api-key'] !== apiKey) {
      return reply(response, 401, { code: 'INVALID_API_KEY', message: 'Invalid API key' });
    }
    if (request.method === 'POST' && url.pathname === '/v1/sandboxes') {
      const id = randomUUID();
      const box: Box = {
        folder: `${root}/${id}`,
        request: (await json(request)) as never,
        running: new Map(),
        state: 'Running',
      };
      await mkdir(box.folder);
      boxes.set(id, box);
      return reply(response, 202, describe(id, box));
    }
    const [, prefix, id = '', rest] = /^(\/v1\/sandboxes|\/execd)\/([^/]+)(.*)$/.exec(url.pathname) ?? [];
    const route = routes[`${request.method} ${prefix}${rest}`];
    const box = boxes.get(id);
    if (!route) return reply(response, 501, { message: `The stand-in has no ${request.method} ${url.pathname}` });
    if (!box) return reply(response, 404, { code: 'SANDBOX_NOT_FOUND', message: 'Sandbox not found' });
    if (prefix === '/execd' && box.state !== 'Running') return reply(response, 502, { message: 'Not running' });
    return route({ request, response, url, id, box });
  }

  const server = createServer((request, response) => {
    serve(request, response).catch((error: Error) => reply(response, 500, { message: error.message }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    url: `http://${host}`,
    boxes,
    async close(): Promise<void> {
      await Promise.all([...boxes].map(([id, box]) => remove(id, box)));
      server.closeAllConnections();
      await once(server.close(), 'close');
      await rm(root, { recursive: true, force: true });
    },
  };
}

function reply(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

function killGroup({ pid }: ChildProcess): void {
  try {
    process.kill(-pid!, 'SIGKILL');
  } catch {
    // It has ended already.
  }
}

/** Output goes by the line, without line ends or blank lines, and a failure is an `error` event. */
async function command({ request, response, box }: Exchange): Promise<void> {
  const body = (await json(request)) as { command: string; timeout: number };
  const send = (event: object) => response.write(`${JSON.stringify({ ...event, timestamp: Date.now() })}\n\n`);
  const child = spawn('/bin/sh', ['-c', body.command], {
    cwd: box.folder,
    env: { PATH: process.env.PATH, HOME: box.folder, TMPDIR: box.folder, ...box.request.env },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  box.running.set(child, response);
  const timer = setTimeout(killGroup, body.timeout, child);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  send({ type: 'init', text: randomUUID() });
  for (const type of ['stdout', 'stderr'] as const) {
    createInterface(child[type]).on('line', (text) => text && send({ type, text }));
  }
  const [code] = await once(child, 'close');
  clearTimeout(timer);
  box.running.delete(child);
  const error = { ename: 'CommandExecError', evalue: String(code ?? -1), traceback: [] };
  send(code === 0 ? { type: 'execution_complete' } : { type: 'error', error });
  response.end();
}

async function upload({ request, response, box }: Exchange): Promise<void> {
  const headers = { 'content-type': request.headers['content-type']! };
  const form = await new Response(new Uint8Array(await buffer(request)), { headers }).formData();
  const { path, mode } = JSON.parse(await (form.get('metadata') as Blob).text()) as { path: string; mode: number };
  await mkdir(dirname(within(box, path)), { recursive: true });
  await writeFile(path, Buffer.from(await (form.get('file') as Blob).arrayBuffer()));
  await chmod(path, parseInt(String(mode), 8));
  response.end();
}

async function download({ request, response, url, box }: Exchange): Promise<void> {
  const bytes = await readFile(within(box, url.searchParams.get('path')!));
  const last = /^bytes=0-(\d+)$/.exec(request.headers.range ?? '')?.[1];
  response.writeHead(last ? 206 : 200).end(last ? bytes.subarray(0, Number(last) + 1) : bytes);
}

/** No container stands between these routes and the files of the machine that runs the tests. */
function within({ folder }: Box, path: string): string {
  if (resolve(path).startsWith(`${folder}/`)) return path;
  throw new Error(`${path} is not in the stand-in's folder`);
}
