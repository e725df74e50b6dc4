import type { Model, ModelReply, ModelRequest, ToolSpec } from '@countersign/core';
import { wireTools, type WireTools } from '@countersign/core/internal';
import { checkModel } from './check-model.js';
import { checkOptions, type AiSdkModelOptions } from './options.js';
import { readReply } from './read-reply.js';
import { withRetries } from './retry.js';
import type { AiSdkLanguageModel, StreamPart } from './specification.js';
import { toPrompt } from './to-prompt.js';

interface Offer extends WireTools {
  readonly tools: readonly object[] | undefined;
}

/** Makes a Countersign model from an AI SDK provider's language model. A mistake in either argument throws here. */
export function aiSdkModel(model: AiSdkLanguageModel, options: AiSdkModelOptions = {}): Model {
  checkModel(model);
  checkOptions(options);
  const { maxRetries, retryDelayMs, maxRetryDelayMs, onRetry, onWarning, ...settings } = options;
  const retrySettings = { maxRetries, retryDelayMs, maxRetryDelayMs, onRetry };
  const { provider, modelId, specificationVersion: version } = model;
  const offers = new WeakMap<readonly ToolSpec[], Offer>();

  async function generate(request: ModelRequest): Promise<ModelReply> {
    const { signal, onText } = request;
    const offer = offers.get(request.tools) ?? toOffer(request.tools);
    offers.set(request.tools, offer);
    let hasShownText = false;

    function showText(delta: string): void {
      hasShownText = true;
      onText?.(delta);
    }

    async function attempt(): Promise<ModelReply> {
      const call = { ...settings, prompt: toPrompt(request, model), tools: offer.tools, abortSignal: signal };
      const { stream } = await model.doStream(call as never);
      const context = { provider, version, signal, onWarning, nameOf: offer.nameOf, onText: onText && showText };
      return readReply(stream as ReadableStream<StreamPart>, context);
    }

    const place = `${provider} (${modelId})`;
    return withRetries(attempt, { ...retrySettings, place, signal, hasShownText: () => hasShownText });
  }

  return { provider, modelId, generate };
}

function toOffer(specs: readonly ToolSpec[]): Offer {
  const wire = wireTools(specs);
  const tools = wire.definitions.map((definition) => ({ type: 'function', ...definition }));
  // Providers refuse an empty list.
  return { ...wire, tools: tools.length > 0 ? tools : undefined };
}
