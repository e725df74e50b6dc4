export type Path = readonly (string | number)[];

const LONGEST_KEY = 64;
const PLAIN_KEY = /^[\p{L}\p{N}_$@-]+$/u;

/** Cuts a text to `maxChars`, never between the halves of a surrogate pair. */
export function shorten(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return maxChars < 1 ? '' : `${text.slice(0, maxChars - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** Such as `lines[1].qty` or `headers["a.b"]`. A key is the model's text, so it is capped and escaped. */
export function formatPath(segments: readonly (string | number)[]): string {
  let path = '';
  for (const segment of segments) {
    const key = typeof segment === 'number' ? segment : shorten(segment, LONGEST_KEY);
    if (typeof key === 'string' && PLAIN_KEY.test(key)) path += path ? `.${key}` : key;
    else path += `[${JSON.stringify(key)}]`;
  }
  return path;
}
