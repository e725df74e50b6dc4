import { defineTool } from '@countersign/core';

export default [defineTool({ name: 'ping', inputSchema: {}, approval: 'always', handler: () => 'pong' })];
