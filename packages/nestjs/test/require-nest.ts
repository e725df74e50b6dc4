import { createRequire } from 'node:module';
import { jest } from '@jest/globals';

// Before Node 24, jest cannot `require` the ES modules of Nest, as CommonJS packages do. This hands it the real ones.
for (const name of [
  '@nestjs/common',
  '@nestjs/core',
  '@nestjs/core/errors/exceptions/unknown-dependencies.exception',
  '@nestjs/core/injector/injector',
]) {
  const module: unknown = await import(name);
  jest.doMock(name, () => module);
}

export const require = createRequire(import.meta.url);
