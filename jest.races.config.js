import config from './jest.config.js';

/** @type {import('jest').Config} */
export default {
  ...config,
  testMatch: config.testMatch.map((pattern) => pattern.replace('*.test.ts', '*.race.test.ts')),
  testPathIgnorePatterns: ['/node_modules/'],
};
