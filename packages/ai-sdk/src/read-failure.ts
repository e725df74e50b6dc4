import { isObject, messageOf } from '@countersign/core/internal';

interface Failure {
  readonly message: string;
  readonly isRetryable: boolean;
  /** How long the provider asked us to wait. */
  readonly retryAfterMs?: number;
}

type Fields = Record<string, unknown>;

const LOST_CONNECTION = new Set<unknown>([
  ...['ECONNRESET', 'ECONNREFUSED', 'ETIMEDOUT', 'EPIPE', 'EAI_AGAIN'],
  ...['UND_ERR_SOCKET', 'UND_ERR_CONNECT_TIMEOUT', 'UND_ERR_HEADERS_TIMEOUT', 'UND_ERR_BODY_TIMEOUT'],
]);

/** Packages of specification v3 pass on an error inside a stream as the provider's own JSON. */
const TRANSIENT_ERRORS = new Set<unknown>([
  ...['overloaded_error', 'api_error', 'rate_limit_error'],
  ...['server_error', 'server_is_overloaded', 'rate_limit_exceeded'],
  ...['UNAVAILABLE', 'INTERNAL', 'RESOURCE_EXHAUSTED'],
]);

const DECIMAL = /^\d+(\.\d+)?$/;

/** Reads, by shape, whatever a provider package threw. */
export function readFailure(error: unknown, now: number): Failure {
  const chain = chainOf(error);
  const described = chain.find((link) => typeof link.message === 'string') ?? error;
  const status = chain.map((link) => link.statusCode).find((code) => typeof code === 'number' && code >= 400);
  const waits = chain.flatMap((link) => requestedWaitsIn(link, now));
  return {
    message: `${status === undefined ? '' : `HTTP ${status}, `}${messageOf(described)}`,
    isRetryable: isRetryable(chain),
    retryAfterMs: waits.length > 0 ? Math.ceil(Math.max(...waits)) : undefined,
  };
}

function chainOf(error: unknown): Fields[] {
  const chain: Fields[] = [];
  for (let link = error; isObject(link) && !chain.includes(link); link = link.cause ?? link.error) chain.push(link);
  return chain;
}

function isRetryable(chain: readonly Fields[]): boolean {
  if (chain.some((link) => LOST_CONNECTION.has(link.code))) return true;
  const verdict = chain.find((link) => typeof link.isRetryable === 'boolean');
  if (verdict) return verdict.isRetryable === true;
  return chain.some((link) => [link.type, link.code, link.status].some((kind) => TRANSIENT_ERRORS.has(kind)));
}

function requestedWaitsIn({ responseHeaders, responseBody }: Fields, now: number): number[] {
  const header = (name: string): string => {
    const entries = Object.entries(isObject(responseHeaders) ? responseHeaders : {});
    return String(entries.find(([key]) => key.toLowerCase() === name)?.[1] ?? '').trim();
  };
  const [milliseconds, after] = [header('retry-after-ms'), header('retry-after')];
  // Gemini says it in the body.
  const inBody = /"retryDelay":\s*"([\d.]+)s"/.exec(typeof responseBody === 'string' ? responseBody : '')?.[1];
  // A date is on the server's clock, which may be behind ours.
  const clock = Math.min(now, Date.parse(header('date')) || now);
  return [
    DECIMAL.test(milliseconds) ? Number(milliseconds) : NaN,
    DECIMAL.test(after) ? Number(after) * 1000 : Date.parse(after) - clock,
    Number(inBody) * 1000,
  ].filter((wait) => wait >= 0);
}
