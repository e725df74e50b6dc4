import { serveStdio } from '@countersign/mcp';
import runtime from './app.js';
import { clerk } from './staff.js';

await serveStdio(runtime, { principal: clerk });
