import { CountersignError, type Principal } from '@countersign/core';
import { kindOf } from '@countersign/core/internal';
import type { Caller, ToolRuntime } from '@countersign/loop';
import { environmentOf, requirePrincipal } from '@countersign/loop/internal';
import { describeApi } from './api/openapi.js';
import { readBody, readQuery } from './api/read-request.js';
import { ROUTES, type Route } from './api/routes.js';
import { refuseCrossSite } from './cross-site.js';
import { ASSETS } from './page/assets.js';
import { failure, json, Refusal, respond } from './responses.js';

type Authenticated = Caller | Response | null | undefined;

export interface InboxOptions {
  /**
   * Who sent the request. Nothing gives 401, and a `Response`, such as a redirect to a sign-in page, is sent as it is.
   * An exception gives 500 and goes to the runtime's `onError`.
   */
  readonly authenticate: (request: Request) => Authenticated | Promise<Authenticated>;
  /** Only `true` lets the principal read their whole tenant's audit trail and settle any of its calls. */
  readonly isOperator?: (principal: Principal) => boolean | Promise<boolean>;
  /** Where the inbox is mounted, such as `'/inbox'`. Default: the root. */
  readonly basePath?: string;
  /** Other origins of yours that may post, such as `'https://admin.example.com'`. */
  readonly trustedOrigins?: readonly string[];
  /** Default 64 KiB. */
  readonly maxBodyBytes?: number;
}

const MATCHERS = ROUTES.map((route) => ({ route, pattern: new RegExp(`^${route.path.replace('{id}', '([^/]+)')}$`) }));

/** The approvers' page and its JSON API, as a fetch-style handler that never rejects. */
export function createInbox(runtime: ToolRuntime, options: InboxOptions): (request: Request) => Promise<Response> {
  const env = environmentOf(runtime);
  checkOptions(options);
  const { authenticate, isOperator, trustedOrigins = [], maxBodyBytes = 64 * 1024 } = options;
  const basePath = (options.basePath ?? '').replace(/\/$/, '');

  async function serve(request: Request): Promise<Response> {
    const url = new URL(request.url);
    const method = request.method === 'HEAD' ? 'GET' : request.method;
    // The page's links are relative, so its address must end in a slash.
    if (url.pathname === basePath)
      return respond(308, null, { location: `./${basePath.split('/').at(-1)}/${url.search}` });
    const path = url.pathname.startsWith(`${basePath}/`) ? url.pathname.slice(basePath.length) : '';
    const asset = path !== '' && Object.hasOwn(ASSETS, path.slice(1)) ? ASSETS[path.slice(1)] : undefined;
    const { route, id } =
      asset || path === '/api/openapi.json' ? { route: undefined, id: '' } : findRoute(path, basePath);
    const allowed = route?.method ?? 'GET';
    if (method !== allowed) throw new Refusal(405, 'method_not_allowed', `Use ${allowed}.`, { allow: allowed });
    if (method === 'POST') refuseCrossSite(request, trustedOrigins);
    // Scripts and styles hold no data, and the page needs them to say that nobody is signed in.
    if (asset && path !== '/') return respond(200, asset.body, { 'content-type': asset.type });

    const caller = await authenticate(request);
    if (kindOf(caller) === 'Response') return caller as Response;
    if (asset) return respond(caller ? 200 : 401, asset.body, { 'content-type': asset.type });
    if (!caller) throw new Refusal(401, 'unauthenticated', 'Sign in first.');
    if (!route) return json(200, describeApi(basePath));

    const principal = principalOf(caller);
    const given = await (method === 'GET'
      ? readQuery(url.searchParams, route.takes)
      : readBody(request, route.takes, maxBodyBytes));
    let operates: Promise<boolean> | undefined;
    const ask = async (): Promise<boolean> => (await isOperator?.(principal)) === true;
    return json(200, await route.handle({ runtime, principal, id, given, isOperator: () => (operates ??= ask()) }));
  }

  return async (request) => {
    const response = await serve(request).catch((error: unknown) => failure(error, (cause) => env.report(cause)));
    return request.method === 'HEAD' ? new Response(null, response) : response;
  };
}

function findRoute(path: string, basePath: string): { route: Route; id: string } {
  for (const { route, pattern } of MATCHERS) {
    const match = pattern.exec(path);
    // Of the characters in an id, only the colon is ever escaped.
    if (match) return { route, id: (match[1] ?? '').replace(/%3a/gi, ':') };
  }
  throw new Refusal(404, 'not_found', `There is nothing at this path. The inbox's basePath is ${basePath || '/'}.`);
}

/** A principal that is not valid is the application's mistake, so it must not read as the caller's. */
function principalOf(caller: unknown): Principal {
  try {
    return requirePrincipal(caller, "The result of the inbox's authenticate");
  } catch (cause) {
    throw new TypeError((cause as Error).message, { cause });
  }
}

function checkOptions(options: InboxOptions | undefined): void {
  const {
    authenticate,
    isOperator = (): boolean => false,
    basePath = '',
    trustedOrigins = [],
    maxBodyBytes = 1,
    ...rest
  } = options ?? {};
  const isOrigin = (origin: string): boolean => URL.canParse(origin) && new URL(origin).origin === origin;
  const mistakes = [
    typeof authenticate !== 'function' &&
      'authenticate is required: a function from the request to its principal, or to nothing.',
    typeof isOperator !== 'function' && 'isOperator must be a function.',
    !/^(\/[\w.~-]+)*\/?$/.test(basePath) && "basePath must be a path such as '/inbox'.",
    !(Array.isArray(trustedOrigins) && trustedOrigins.every(isOrigin)) &&
      "trustedOrigins must be a list of origins such as 'https://example.com'.",
    !(Number.isInteger(maxBodyBytes) && maxBodyBytes > 0) && 'maxBodyBytes must be a whole number above zero.',
    ...Object.keys(rest).map((option) => `there is no option "${option}".`),
  ].filter(Boolean);
  if (mistakes.length > 0) throw new CountersignError('invalid_setup', `createInbox: ${mistakes.join(' ')}`);
}
