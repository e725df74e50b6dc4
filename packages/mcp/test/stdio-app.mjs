// A real server process, on the built packages. Its arguments are a folder and the caller's id.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineTool } from '@countersign/core';
import { createRuntime } from '@countersign/loop';
import { serveStdio } from '@countersign/mcp';
import { sqliteStore } from '@countersign/store';
import { shopOptions } from './shop.mjs';

const [folder, id] = process.argv.slice(2);
const record = (effect) => appendFileSync(join(folder, 'effects'), `${effect}\n`);
const runtime = createRuntime({ ...shopOptions(defineTool, record), store: sqliteStore(join(folder, 'shop.db')) });
const server = await serveStdio(runtime, { principal: id ? { id } : undefined });
await server.closed;
await runtime.close();
record('closed');
