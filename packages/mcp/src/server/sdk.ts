import { CountersignError } from '@countersign/core';
import type * as Server from '@modelcontextprotocol/server';

export type Sdk = typeof Server;

/** The SDK is an optional peer: an application that serves no MCP can import this package without it. */
export async function loadSdk<Module>(user: string, load: () => Promise<Module>): Promise<Module> {
  try {
    return await load();
  } catch (cause) {
    const code = (cause as { code?: unknown } | undefined)?.code;
    if (code !== 'ERR_MODULE_NOT_FOUND' && code !== 'MODULE_NOT_FOUND') throw cause;
    throw new CountersignError(
      'invalid_setup',
      `${user} needs the MCP SDK. Run: npm install @modelcontextprotocol/server`,
      { cause },
    );
  }
}
