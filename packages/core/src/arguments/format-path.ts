import { shorten } from '../shorten.js';

export type Path = readonly (string | number)[];

const MAX_KEY_CHARS = 64;
const PLAIN_KEY = /^[\p{L}\p{N}_$@-]+$/u;

/** Such as `lines[1].qty` or `headers["a.b"]`. A key is the model's text, so it is capped and escaped. */
export function formatPath(segments: readonly (string | number)[]): string {
  let path = '';
  for (const segment of segments) {
    const key = typeof segment === 'number' ? segment : shorten(segment, MAX_KEY_CHARS);
    if (typeof key === 'string' && PLAIN_KEY.test(key)) path += path ? `.${key}` : key;
    else path += `[${JSON.stringify(key)}]`;
  }
  return path;
}
