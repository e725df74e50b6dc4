import type { JsonObject, JsonSchema } from '@countersign/core';
import { createArgumentReader, DEFAULT_LIMITS, type ArgumentReader } from '@countersign/core/internal';
import { Refusal } from '../responses.js';

const readers = new WeakMap<JsonSchema, ArgumentReader>();

const invalid = (message: string): Refusal => new Refusal(400, 'invalid_request', message);

/** Reads as a tool's arguments are read, so a repeated key or a number that would be rounded is refused. */
async function read(schema: JsonSchema, text: string, repair: boolean, what: string): Promise<JsonObject> {
  if (!readers.has(schema)) readers.set(schema, createArgumentReader({ json: schema }));
  const result = await readers.get(schema)!(text, { limits: { ...DEFAULT_LIMITS, argumentBytes: Infinity }, repair });
  if (result.ok) return result.arguments;
  const issues = result.issues.slice(0, 10).map(({ path, message }) => `${path} ${message}`.trim());
  throw invalid(`The ${what} is not valid: ${issues.join('; ')}.`);
}

export function readQuery(params: URLSearchParams, schema: JsonSchema): Promise<JsonObject> {
  const fields = [...new Set(params.keys())].map((name) => {
    const values = params.getAll(name);
    if (schema.properties?.[name]?.type === 'array') return [name, values];
    if (values.length > 1) throw invalid(`The query gives ${JSON.stringify(name.slice(0, 50))} more than once.`);
    return [name, values[0]];
  });
  // Everything in a query is text, and the repairs make numbers of it.
  return read(schema, JSON.stringify(Object.fromEntries(fields)), true, 'query');
}

export async function readBody(request: Request, schema: JsonSchema, maxBytes: number): Promise<JsonObject> {
  // No HTML form can send this type, and another site's script needs a preflight that we never grant.
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get('content-type') ?? '')) {
    throw new Refusal(415, 'unsupported_media_type', 'Send the body as application/json.');
  }
  return read(schema, (await textOf(request, maxBytes)) || '{}', false, 'body');
}

async function textOf(request: Request, maxBytes: number): Promise<string> {
  const tooLarge = new Refusal(413, 'too_large', `The body is larger than ${maxBytes} bytes.`, { connection: 'close' });
  if (Number(request.headers.get('content-length')) > maxBytes) throw tooLarge;
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      if ((size += (chunk as Uint8Array).length) > maxBytes) throw tooLarge;
      chunks.push(chunk as Uint8Array);
    }
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch (error) {
    throw error === tooLarge ? error : invalid('The body could not be read as JSON in UTF-8.');
  }
}
