// A bundle of every package, with no optional peer. Tools run, and a feature that needs a peer names it.
import assert from 'node:assert/strict';
import { createRuntime } from '@countersign/loop';
import { serveStdio } from '@countersign/mcp';
import { postgresStore, sqliteStore } from '@countersign/store';
import './entry-points.js';
import './reflected.js';

async function main(): Promise<void> {
  const list = (store: ReturnType<typeof sqliteStore>) => createRuntime({ tools: [], store }).approvals.list();
  await assert.rejects(list(sqliteStore(':memory:')), /npm install libsql/);
  await assert.rejects(list(postgresStore('postgres:///unused')), /npm install pg/);
  await assert.rejects(serveStdio(createRuntime({ tools: [] })), /npm install @modelcontextprotocol\/server/);
}

void main();
