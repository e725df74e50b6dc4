import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll } from '@jest/globals';
import { startPostgres, type TestPostgres } from './postgres.js';

/** Gives a function that closes what it is given when the test ends. */
export function closingAfterEach(): <Open extends { close(): Promise<void> }>(open: Open) => Open {
  const opened: { close(): Promise<void> }[] = [];
  afterEach(() => Promise.all(opened.splice(0).map((open) => open.close())));
  return (open) => (opened.push(open), open);
}

/** Gives a function that names a new file, in a folder that is removed after the tests. */
export function temporaryFiles(): () => string {
  let folder: string;
  let count = 0;
  beforeAll(() => void (folder = mkdtempSync(join(tmpdir(), 'countersign-store-'))));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return () => join(folder, `${count++}.db`);
}

/** Gives a function that returns the server of these tests. */
export function temporaryPostgres(): () => TestPostgres {
  let server: TestPostgres;
  beforeAll(async () => {
    server = await startPostgres();
    server = { ...server, url: await server.createDatabase() };
  }, 120_000);
  afterAll(() => server?.stop(), 120_000);
  return () => server;
}

let schemas = 0;
export const newSchema = (): string => `store_${schemas++}`;
