/** The start of a text, never ending in half of a surrogate pair. */
export function head(text: string, length: number): string {
  const cut = text.slice(0, Math.max(0, length));
  return /[\ud800-\udbff]$/.test(cut) ? cut.slice(0, -1) : cut;
}

/** Cuts a text to `maxChars`, and shows that it did. */
export function shorten(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return maxChars < 1 ? '' : `${head(text, maxChars - 1)}…`;
}
