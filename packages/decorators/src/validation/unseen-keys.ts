// An approver is shown only the fields of a DTO. A transform such as `plainToInstance` copies every key that it is
// given, so on a free-form field it would carry to the handler a value that nobody was shown.
import { fieldsOf } from '../fields-of.js';
import { notAField, type Path, type PathIssue, type Reading } from './reading.js';

/** An issue for each key that was sent, and that a transform has put on a DTO which has no such field. */
export function findUnseenKeys(result: unknown, sent: unknown, path: Path, { instances }: Reading): PathIssue[] {
  const visited = new Set<object>();

  function visit(value: unknown, at: Path): PathIssue[] {
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value) || visited.has(value)) return [];
    visited.add(value);
    const fields = fieldsOf(value);
    if (!fields) return entriesOf(value).flatMap(([key, item]) => visit(item, [...at, key]));
    // What the class sets by itself is not the sender's, and an instance that we built holds nothing else.
    const unseen = (instances.has(value) ? [] : Object.entries(value)).filter(
      ([key, item]) => item !== undefined && !fields.some(([, property]) => property === key) && mentions(sent, key),
    );
    return [
      ...unseen.map(([key]) => ({ path: [...at, key], message: notAField(fields.map(([name]) => name)) })),
      ...fields.flatMap(([name, property]) => visit(Reflect.get(value, property), [...at, name])),
    ];
  }

  return visit(result, path);
}

function entriesOf(value: object): [key: string | number, item: unknown][] {
  if (Array.isArray(value) || value instanceof Set)
    return [...(value as Iterable<unknown>)].map((item, at) => [at, item]);
  return value instanceof Map ? Array.from(value, ([key, item]) => [String(key), item]) : Object.entries(value);
}

/** Text counts too, because a transform may parse it, as JSON or as a query. */
function mentions(sent: unknown, key: string): boolean {
  if (typeof sent === 'string') return unescaped(sent).includes(key);
  if (typeof sent !== 'object' || sent === null) return false;
  return Object.hasOwn(sent, key) || Object.values(sent).some((item) => mentions(item, key));
}

const unescaped = (text: string): string =>
  text.replace(/\\u([\da-f]{4})|%([\da-f]{2})/gi, (_, inJson?: string, inUrl?: string) =>
    String.fromCharCode(parseInt(inJson ?? inUrl!, 16)),
  );
