import type { JsonObject, JsonSchema } from '@countersign/core';
import { createArgumentReader, DEFAULT_LIMITS, joinIssues, type ArgumentReader } from '@countersign/core/internal';
import { HttpError, readJsonText } from '@countersign/loop/http';

const MAX_ISSUES = 10;
const MAX_NAME_CHARS = 50;

const readers = new WeakMap<JsonSchema, ArgumentReader>();

const invalid = (message: string): HttpError => new HttpError(400, 'invalid_request', message);

/** Reads as a tool's arguments are read, so a repeated key or a number that would be rounded is refused. */
async function read(schema: JsonSchema, text: string, repair: boolean, what: string): Promise<JsonObject> {
  if (!readers.has(schema)) readers.set(schema, createArgumentReader({ json: schema }));
  const result = await readers.get(schema)!(text, { limits: { ...DEFAULT_LIMITS, argumentBytes: Infinity }, repair });
  if (result.ok) return result.arguments;
  throw invalid(`The ${what} is not valid: ${joinIssues(result.issues.slice(0, MAX_ISSUES))}.`);
}

export function readQuery(params: URLSearchParams, schema: JsonSchema): Promise<JsonObject> {
  const fields = [...new Set(params.keys())].map((name) => {
    const values = params.getAll(name);
    if (schema.properties?.[name]?.type === 'array') return [name, values];
    if (values.length > 1)
      throw invalid(`The query gives ${JSON.stringify(name.slice(0, MAX_NAME_CHARS))} more than once.`);
    return [name, values[0]];
  });
  // Everything in a query is text, and the repairs make numbers of it.
  return read(schema, JSON.stringify(Object.fromEntries(fields)), true, 'query');
}

export async function readBody(request: Request, schema: JsonSchema, maxBytes: number): Promise<JsonObject> {
  return read(schema, (await readJsonText(request, maxBytes)) || '{}', false, 'body');
}
