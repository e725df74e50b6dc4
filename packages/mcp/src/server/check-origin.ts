import { CountersignError } from '@countersign/core';

export interface OriginOptions {
  /** The web pages that may call, such as `https://app.example.com`. Default: only a loopback server's own. */
  readonly allowedOrigins?: readonly string[];
  /** The host names that this server answers to, without ports. Default: any. */
  readonly allowedHosts?: readonly string[];
}

const LOOPBACK = new Set(['localhost', '127.0.0.1', '[::1]']);

const parse = (url: string): URL | undefined => (URL.canParse(url) ? new URL(url) : undefined);

/** `URL.origin` is "null" for an editor's or an extension's scheme, which would make them all equal. */
const originOf = (url: URL | undefined): string | undefined => (url?.host ? `${url.protocol}//${url.host}` : undefined);

/** Gives a function that says why a request is refused, if it is. */
export function originCheck({
  allowedOrigins = [],
  allowedHosts,
}: OriginOptions): (request: Request) => string | undefined {
  const origins = setOf(allowedOrigins, 'allowedOrigins', 'https://app.example.com', (text) => originOf(parse(text)));
  const hosts =
    allowedHosts &&
    setOf(allowedHosts, 'allowedHosts', 'api.example.com', (text) =>
      parse(`http://${text}`)?.hostname === text.toLowerCase() ? text.toLowerCase() : undefined,
    );

  return ({ headers, url }) => {
    const host = parse(`http://${headers.get('host') ?? new URL(url).host}`);
    if (hosts && !hosts.has(host?.hostname)) return 'This host is not allowed. The server can list it in allowedHosts.';
    const given = headers.get('origin');
    if (given === null) return undefined;
    const origin = parse(given);
    // A page whose name was rebound to this address has an Origin that equals its Host, so that alone proves nothing.
    const isOwn = origin && LOOPBACK.has(origin.hostname) && origin.host === host?.host;
    return isOwn || origins.has(originOf(origin))
      ? undefined
      : 'This origin is not allowed. The server can list it in allowedOrigins.';
  };
}

function setOf(
  list: readonly string[],
  option: string,
  example: string,
  read: (text: string) => string | undefined,
): Set<string | undefined> {
  const members = Array.isArray(list)
    ? list.map((text) => (typeof text === 'string' && !text.includes('*') ? read(text) : undefined))
    : [undefined];
  if (!members.includes(undefined)) return new Set(members);
  throw new CountersignError(
    'invalid_setup',
    `createMcpHandler: ${option} must be a list like ["${example}"], without wildcards.`,
  );
}
