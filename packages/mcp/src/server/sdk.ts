import { throwMissingPeer } from '@countersign/core/internal';
import type * as Server from '@modelcontextprotocol/server';

export type Sdk = typeof Server;

/** The SDK is an optional peer: an application that serves no MCP can import this package without it. */
export function loadSdk(place: string): Promise<Sdk> {
  return import('@modelcontextprotocol/server').catch(throwMissingPeer(place, '@modelcontextprotocol/server'));
}
