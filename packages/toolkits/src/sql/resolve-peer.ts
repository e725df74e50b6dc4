import { createRequire } from 'node:module';
import { join } from 'node:path';
import { CountersignError } from '@countersign/core';

/** The file of an optional peer, for a child process to load. */
export function resolvePeer(name: string): string {
  for (const from of [thisFile(), process.argv[1], join(process.cwd(), 'index.js')]) {
    try {
      if (from) return createRequire(from).resolve(name);
    } catch {
      // A bundle may lie far from node_modules, so the next place is tried.
    }
  }
  throw missingPeer(name);
}

export function missingPeer(name: string, cause?: unknown): CountersignError {
  const message = `The SQL tools need the package "${name}" for this database. Run: npm install ${name}`;
  return new CountersignError('invalid_setup', message, { cause });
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
