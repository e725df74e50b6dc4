import { createRequire } from 'node:module';
import { jest } from '@jest/globals';

const require = createRequire(import.meta.url);

// Before Node 24, jest cannot `require` the ES modules of Nest, as nestjs-cls does. This hands it the real ones.
for (const name of [
  '@nestjs/common',
  '@nestjs/core',
  '@nestjs/core/errors/exceptions/unknown-dependencies.exception',
  '@nestjs/core/injector/injector',
]) {
  const module: unknown = await import(name);
  jest.doMock(name, () => module);
}

export const { ClsModule, ClsService, ClsServiceManager } = require('nestjs-cls');
