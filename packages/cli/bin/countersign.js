#!/usr/bin/env node
// Not compiled: npm links a command only if its file exists at install, which is before the first build.
import { createRequire } from 'node:module';
import { main } from '../dist/esm/main.js';

const { version } = createRequire(import.meta.url)('../package.json');
await main(process.argv.slice(2), version);
