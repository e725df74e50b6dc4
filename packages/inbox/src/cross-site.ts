import { Refusal } from './responses.js';

/** Refuses a post that a browser makes for another site. A client that is no browser sends neither header. */
export function refuseCrossSite(request: Request, trustedOrigins: readonly string[]): void {
  const origin = request.headers.get('origin');
  if (origin !== null && trustedOrigins.includes(origin)) return;
  const site = request.headers.get('sec-fetch-site');
  // Hosts and not origins, because a proxy that ends TLS changes the scheme.
  const isOwnHost = origin === null || (URL.canParse(origin) && new URL(origin).host === new URL(request.url).host);
  if (site === null ? isOwnHost : site === 'same-origin') return;
  throw new Refusal(
    403,
    'cross_site',
    "A post from another site is refused. List your own in the inbox's trustedOrigins.",
  );
}
