import type { Model, ModelReply, ModelRequest, ReplyPart, Usage } from '@countersign/core';

export interface ScriptedReply {
  readonly text?: string;
  /** `arguments` is a value, or text that is sent as it is. `id` is the provider's id for the call. */
  readonly toolCalls?: readonly { readonly name: string; readonly arguments?: unknown; readonly id?: string }[];
  readonly finishReason?: ModelReply['finishReason'];
  readonly usage?: Usage;
}

export interface ScriptedModel extends Model {
  /** What the model has been asked, in order. */
  readonly requests: readonly Pick<ModelRequest, 'instructions' | 'messages' | 'tools'>[];
}

/** A model that gives fixed replies in order. A function among them makes its reply from the request. */
export function scriptedModel(
  replies: readonly (ScriptedReply | ((request: ModelRequest) => ScriptedReply | Promise<ScriptedReply>))[],
): ScriptedModel {
  const requests: ScriptedModel['requests'][number][] = [];
  return {
    provider: 'scripted',
    modelId: 'scripted',
    requests,
    async generate(request: ModelRequest): Promise<ModelReply> {
      const { signal, onText, ...asked } = request;
      const next = replies[requests.push(asked) - 1];
      if (!next)
        throw new Error(`scriptedModel has ${replies.length} replies, and was asked for reply ${requests.length}.`);
      const {
        text,
        toolCalls = [],
        finishReason = 'stop',
        usage,
      } = typeof next === 'function' ? await next(request) : next;
      const parts = toolCalls.map(({ name, arguments: given = {}, id }): ReplyPart => ({
        type: 'tool_call',
        name,
        arguments: typeof given === 'string' ? given : JSON.stringify(given),
        ...(id !== undefined && { providerCallId: id }),
      }));
      if (text) onText?.(text);
      return { parts: text ? [{ type: 'text', text }, ...parts] : parts, finishReason, ...(usage && { usage }) };
    },
  };
}
