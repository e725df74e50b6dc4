import type { IncomingHttpHeaders } from 'node:http';

export const TOKEN_COOKIE = 'token';

export interface TokenPayload {
  readonly sub: string;
}

/** An API client sends a bearer token. A browser, as on the inbox page, has only the cookie. */
export function tokenOf({ headers }: { headers: IncomingHttpHeaders }): string | null {
  const cookies = headers.cookie?.split(';').map((cookie) => cookie.trim().split('='));
  const bearer = /^Bearer (\S+)$/i.exec(headers.authorization ?? '')?.[1];
  return bearer ?? cookies?.find(([name]) => name === TOKEN_COOKIE)?.[1] ?? null;
}
