import { createRequire } from 'node:module';
import { jest } from '@jest/globals';

/** Before Node 24, jest cannot `require` the ES modules that Fastify's own packages need. This hands it the real ones. */
export async function fastifyAdapter() {
  for (const [user, name] of [
    ['@fastify/middie', 'path-to-regexp'],
    ['light-my-request', 'cookie'],
  ]) {
    const path = createRequire(createRequire(import.meta.url).resolve(user)).resolve(name);
    const module: unknown = await import(path);
    jest.doMock(path, () => module);
  }
  return new (await import('@nestjs/platform-fastify')).FastifyAdapter();
}
