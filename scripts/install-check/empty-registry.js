import { once } from 'node:events';
import { createServer } from 'node:http';

/** A registry on loopback that has no package, and records what it is asked for. */
export async function startEmptyRegistry() {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(decodeURIComponent(request.url));
    response.writeHead(404, { 'content-type': 'application/json', connection: 'close' }).end('{"error":"Not found"}');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/`, requests };
}
