import { createRequire } from 'node:module';
import { jest } from '@jest/globals';

/** Before Node 24, jest cannot `require` the ES module that @fastify/middie needs. This hands it the real one. */
export async function fastifyAdapter() {
  const middie = createRequire(import.meta.url).resolve('@fastify/middie');
  const path = createRequire(middie).resolve('path-to-regexp');
  const pathToRegexp: unknown = await import(path);
  jest.doMock(path, () => pathToRegexp);
  return new (await import('@nestjs/platform-fastify')).FastifyAdapter();
}
