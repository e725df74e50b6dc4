/** What a handler got, as JSON that tells a Date, a Set, a Map and a class's instance from plain data. */
export function show(value: unknown): unknown {
  if (value instanceof Date) return { Date: value.toISOString() };
  if (value instanceof Set) return { Set: [...value].map(show) };
  if (value instanceof Map) return { Map: show(Object.fromEntries(value)) };
  if (Array.isArray(value)) return value.map(show);
  if (typeof value !== 'object' || value === null) return value;
  const fields = Object.fromEntries(Object.entries(value).map(([key, item]) => [key, show(item)]));
  return Object.getPrototypeOf(value) === Object.prototype ? fields : { instance: fields };
}
