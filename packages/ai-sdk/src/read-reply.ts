import type { ModelReply, Usage } from '@countersign/core';
import type { WireTools } from '@countersign/core/internal';
import { ReplyDraft } from './reply-draft.js';
import type { Finish, SpecificationVersion, StreamPart } from './specification.js';

interface ReplyContext {
  readonly provider: string;
  readonly version: SpecificationVersion;
  readonly signal?: AbortSignal;
  readonly wire: WireTools;
  readonly onText?: (delta: string) => void;
  readonly onWarning?: (warning: unknown) => void;
}

const FINISH_REASONS = new Map<string, ModelReply['finishReason']>([
  ['stop', 'stop'],
  ['tool-calls', 'stop'],
  ['length', 'length'],
  ['content-filter', 'filtered'],
]);

/** Words for a complete reply that compatible servers use and provider packages report as `other`. */
const MEANS_COMPLETE = /^(stop|eos(_token)?|end(_turn)?|completed?|compaction|(function|tool)[_-](calls?|use))$/i;

/** Reads a stream to its end. Throws unless the provider said that the reply is over, and why. */
export async function readReply(stream: ReadableStream<StreamPart>, context: ReplyContext): Promise<ModelReply> {
  const draft = new ReplyDraft();
  const reader = stream.getReader();
  let finish: Finish | undefined;
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      context.signal?.throwIfAborted();
      const part = next.value;
      if (part.type === 'error') throw part.error;
      if (part.type === 'finish') finish = part;
      if (part.type === 'stream-start') part.warnings?.forEach((warning) => context.onWarning?.(warning));
      if (part.type === 'text-delta' && part.delta !== '') context.onText?.(part.delta);
      draft.add(part);
    }
  } catch (error) {
    // Frees the connection. The error that matters is the first.
    reader.cancel().catch(() => undefined);
    throw error;
  }
  const finishReason = finishReasonOf(finish, context.provider);
  if (finishReason === 'stop' && draft.hasUnfinishedCall) throw brokenReply('the reply ended inside a tool call', true);
  const usage = usageOf(finish);
  return {
    parts: draft.toParts(context.wire, context.version, context.provider),
    finishReason,
    ...(usage && { usage }),
  };
}

function finishReasonOf(finish: Finish | undefined, provider: string): ModelReply['finishReason'] {
  const { unified = 'interrupted', raw } = finish?.finishReason ?? {};
  const reason = FINISH_REASONS.get(unified);
  // A Responses API gives a reason only for an incomplete reply, which its package calls `tool-calls` if it has any.
  const mayBeIncomplete = unified === 'tool-calls' && raw != null && provider.endsWith('.responses');
  if (reason && !mayBeIncomplete) return reason;
  if (raw == null) throw brokenReply('the stream ended before the reply was finished', true);
  if ((unified === 'other' || mayBeIncomplete) && MEANS_COMPLETE.test(raw)) return 'stop';
  // Asking again usually fixes an `error`, such as Gemini's MALFORMED_FUNCTION_CALL.
  throw brokenReply(`the reply ended early with the reason "${raw}"`, unified === 'error' || unified === 'interrupted');
}

function brokenReply(message: string, isRetryable: boolean): Error {
  return Object.assign(new Error(message), { isRetryable });
}

function usageOf(finish: Finish | undefined): Usage | undefined {
  const [input, output] = [finish?.usage?.inputTokens?.total, finish?.usage?.outputTokens?.total];
  if (input == null && output == null) return undefined;
  return { inputTokens: input ?? 0, outputTokens: output ?? 0, totalTokens: (input ?? 0) + (output ?? 0) };
}
