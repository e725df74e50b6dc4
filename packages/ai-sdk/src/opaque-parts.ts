// Output that is neither text nor a call of ours. It is logged as the prompt part that replays it.
import type { JsonValue, ReplyPart } from '@countersign/core';
import { isObject, wireArguments } from '@countersign/core/internal';
import type { PromptPart, SpecificationVersion, StreamPart } from './specification.js';

export type ForeignPart = StreamPart<'tool-call' | 'tool-result' | 'custom' | 'file' | 'reasoning-file'>;

const SAME_IN_EVERY_VERSION = new Set<unknown>(['tool-call', 'tool-result']);

/** Custom parts that describe the response, and that no provider takes back. */
const NOT_OUTPUT = new Set(['anthropic.message_start']);

export function toOpaque(source: ForeignPart, version: SpecificationVersion): ReplyPart | undefined {
  const fields = fieldsOf(source);
  if (!fields) return undefined;
  const part = { type: source.type, ...fields, providerOptions: source.providerMetadata };
  return { type: 'opaque', providerData: asJson({ aiSdk: version, part }) };
}

/** Leaves out what another adapter, or another version of the specification, produced. */
export function fromOpaque(data: JsonValue, version: SpecificationVersion): PromptPart | undefined {
  if (!isObject(data) || data.aiSdk === undefined || !isObject(data.part)) return undefined;
  const isKnown = data.aiSdk === version || SAME_IN_EVERY_VERSION.has(data.part.type);
  return isKnown ? { ...(data.part as PromptPart) } : undefined;
}

/** What the log will give back, so that a replay is the same before and after a restart. */
export function asJson(value: object): JsonValue {
  return JSON.parse(JSON.stringify(value)) as JsonValue;
}

function fieldsOf(part: ForeignPart): object | undefined {
  switch (part.type) {
    case 'custom':
      return NOT_OUTPUT.has(part.kind) ? undefined : { kind: part.kind };
    case 'tool-call': {
      const { toolCallId, toolName, input } = part;
      return { toolCallId, toolName, input: wireArguments(input), providerExecuted: true };
    }
    case 'tool-result': {
      const { toolCallId, toolName, result, isError } = part;
      return { toolCallId, toolName, output: { type: isError ? 'error-json' : 'json', value: result } };
    }
    default: {
      const { mediaType, data } = part;
      if (typeof data === 'string' || ArrayBuffer.isView(data)) return { mediaType, data: toBase64(data) };
      return data.data === undefined ? undefined : { mediaType, data: { type: 'data', data: toBase64(data.data) } };
    }
  }
}

function toBase64(data: string | Uint8Array): string {
  return typeof data === 'string' ? data : Buffer.from(data).toString('base64');
}
