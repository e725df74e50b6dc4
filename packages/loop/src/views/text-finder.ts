/** From `start` up to, and not including, `end`. */
export type Span = readonly [start: number, end: number];

const ROOT = 0;
const CHAR_CODES = 0x10000;

/**
 * Finds many texts in one pass, by Aho and Corasick's method. A search for each in turn takes quadratic time when every
 * row of an input has a secret. Matches that overlap come back as one span.
 */
export function createTextFinder(wanted: readonly string[]): (text: string) => Span[] {
  // A node is a prefix of a wanted text. Most have one child, which is kept in arrays because a map is far slower.
  const size = wanted.reduce((sum, { length }) => sum + length, 1);
  const firstChild = new Int32Array(size);
  const firstCode = new Uint16Array(size);
  const otherChildren = new Map<number, number>();
  /** The longest proper suffix of the node that is a node too. */
  const fallback = new Int32Array(size);
  /** The length of the longest wanted text that the node ends with. */
  const matched = new Int32Array(size);
  let nodes = 1;

  function childOf(node: number, code: number): number | undefined {
    if (firstChild[node] === ROOT) return undefined;
    return firstCode[node] === code ? firstChild[node] : otherChildren.get(node * CHAR_CODES + code);
  }

  function advance(from: number, code: number): number {
    for (let node = from; ; node = fallback[node]!) {
      const child = childOf(node, code);
      if (child !== undefined || node === ROOT) return child ?? ROOT;
    }
  }

  function addChild(parent: number, code: number): number {
    const node = nodes++;
    fallback[node] = parent === ROOT ? ROOT : advance(fallback[parent]!, code);
    matched[node] = matched[fallback[node]]!;
    if (firstChild[parent] === ROOT) {
      firstChild[parent] = node;
      firstCode[parent] = code;
    } else {
      otherChildren.set(parent * CHAR_CODES + code, node);
    }
    return node;
  }

  // One character of every text at a time, so that each node's fallback is complete before the node is made.
  const growing = wanted.map((text) => ({ text, node: ROOT })).sort((a, b) => b.text.length - a.text.length);
  for (let depth = 0; growing.length > 0; depth++) {
    while (growing.at(-1)?.text.length === depth) matched[growing.pop()!.node] = depth;
    for (const one of growing) {
      const code = one.text.charCodeAt(depth);
      one.node = childOf(one.node, code) ?? addChild(one.node, code);
    }
  }

  return (text) => {
    const spans: Span[] = [];
    for (let end = 1, node = ROOT; end <= text.length; end++) {
      node = advance(node, text.charCodeAt(end - 1));
      if (matched[node] === 0) continue;
      let start = end - matched[node]!;
      while (spans.length > 0 && spans.at(-1)![1] > start) start = Math.min(start, spans.pop()![0]);
      spans.push([start, end]);
    }
    return spans;
  };
}
