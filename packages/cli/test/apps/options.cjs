/* eslint-disable @typescript-eslint/no-require-imports -- A CommonJS app. */
const { defineTool } = require('@countersign/core');

module.exports = { tools: [defineTool({ name: 'ping', inputSchema: {} })], handlers: { ping: () => 'pong' } };
