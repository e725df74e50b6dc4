const REQUEST_TIMEOUT_MS = 20_000;

const failure = (status, message) => Object.assign(new Error(message), { status });

/** A failure's `status` is 0 when no answer came. */
async function send(path, options) {
  const response = await fetch(`api/${path}`, {
    ...options,
    cache: 'no-store',
    redirect: 'manual',
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  }).catch(() => {
    throw failure(0, 'The server cannot be reached.');
  });
  // A proxy in front of the app answers a lapsed session with a redirect to its sign-in page.
  if (response.type === 'opaqueredirect') throw failure(401, 'You are signed out.');
  const body = await response.json().catch(() => undefined);
  if (response.ok && body) return body;
  throw failure(response.status, body?.error?.message ?? `The server gave an unexpected answer (${response.status}).`);
}

export const get = (path) => send(path);

export const post = (path, body) =>
  send(path, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });

/** At least `wanted` items, if there are so many. A page may be short and still have a cursor. */
export async function getMany(path, wanted) {
  const items = [];
  let cursor;
  do {
    const page = await get(`${path}&limit=50${cursor ? `&cursor=${encodeURIComponent(cursor)}` : ''}`);
    items.push(...page.items);
    cursor = page.cursor;
  } while (cursor && items.length < wanted);
  return { items, hasMore: Boolean(cursor) };
}
