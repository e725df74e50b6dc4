const LOOPBACK = new Set(['localhost', '127.0.0.1', '[::1]']);

const parseUrl = (text: string): URL | undefined => (URL.canParse(text) ? new URL(text) : undefined);

/** Not `URL.origin`, which is "null" for every editor's or extension's scheme, and would make them all equal. */
export function originOf(text: string): string | undefined {
  const url = parseUrl(text);
  return url?.host ? `${url.protocol}//${url.host}` : undefined;
}

/** The host and port that the client addressed. Undefined if its `Host` header is malformed. */
export function hostOfRequest({ headers, url }: Request): Pick<URL, 'host' | 'hostname'> | undefined {
  return parseUrl(`http://${headers.get('host') ?? new URL(url).host}`);
}

/**
 * Whether a browser made the request for another site: the check for an endpoint that accepts cookies. A client that is
 * no browser sends neither header.
 */
export function isCrossSite({ headers, url }: Request, trustedOrigins: readonly string[]): boolean {
  const origin = headers.get('origin');
  if (origin !== null && trustedOrigins.includes(origin)) return false;
  const site = headers.get('sec-fetch-site');
  if (site !== null) return site !== 'same-origin';
  // Hosts and not origins, because a proxy that ends TLS changes the scheme.
  return origin !== null && parseUrl(origin)?.host !== new URL(url).host;
}

/**
 * The stricter check, for an endpoint that a web page could reach without credentials. A page whose name was rebound to
 * this address has an `Origin` that equals its `Host`, so only a loopback server's own origin passes without being listed.
 */
export function isOriginAllowed(request: Request, allowedOrigins: readonly string[]): boolean {
  const origin = request.headers.get('origin');
  if (origin === null) return true;
  const url = parseUrl(origin);
  if (!url?.host) return false;
  if (LOOPBACK.has(url.hostname) && url.host === hostOfRequest(request)?.host) return true;
  return allowedOrigins.some((allowed) => originOf(allowed) === originOf(origin));
}
