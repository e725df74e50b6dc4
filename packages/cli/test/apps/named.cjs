/* eslint-disable @typescript-eslint/no-require-imports -- A CommonJS app. */
const { createRuntime } = require('@countersign/loop');

Object.assign(exports, { runtime: createRuntime(require('./options.cjs')) });
