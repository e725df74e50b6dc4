import { createRequire } from 'node:module';
import { join } from 'node:path';
import { missingPeer } from '@countersign/core/internal';

/** The file of libsql, an optional peer, for a child process to load. */
export function resolveLibsql(): string {
  let failure: unknown;
  for (const from of [thisFile(), process.argv[1], join(process.cwd(), 'index.js')]) {
    try {
      if (from) return createRequire(from).resolve('libsql');
    } catch (error) {
      // A bundle may lie far from node_modules, so the next place is tried.
      failure ??= error;
    }
  }
  throw missingPeer('A SQLite toolkit', 'libsql@0.5', failure);
}

/** The one way to ask that works in both the ES module and the CommonJS build. */
function thisFile(): string | undefined {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = 1;
    Error.prepareStackTrace = (_, sites) => sites[0]?.getFileName();
    return new Error().stack;
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}
