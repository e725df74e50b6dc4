import { CountersignError } from '@countersign/core';

/** The same for what does not exist and for what is someone else's, so that ids cannot be probed. */
export function notFound(what: 'session' | 'call' | 'approval', id: unknown): CountersignError {
  return new CountersignError('not_found', `There is no ${what} ${JSON.stringify(String(id).slice(0, 200))}.`);
}
