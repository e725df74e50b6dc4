import type { Model, ModelReply, ModelRequest, ToolSpec } from '@countersign/core';
import { checkOptions, cloneJson, wireTools, type WireTarget, type WireTools } from '@countersign/core/internal';
import { checkModel } from './check-model.js';
import { chooseTarget } from './choose-target.js';
import { MODEL_RULES, type AiSdkModelOptions } from './options.js';
import { readReply } from './read-reply.js';
import { withRetries } from './retry.js';
import type { AiSdkLanguageModel, StreamPart } from './specification.js';
import { toPrompt } from './to-prompt.js';

interface OfferedTools extends WireTools {
  readonly tools: readonly object[] | undefined;
}

/** Makes a Countersign model from an AI SDK provider's language model. A mistake in either argument throws here. */
export function aiSdkModel(model: AiSdkLanguageModel, options: AiSdkModelOptions = {}): Model {
  checkModel(model);
  checkOptions('aiSdkModel', options, MODEL_RULES);
  const { maxRetries, retryDelayMs, maxRetryDelayMs, onRetry, onWarning, target, strict, ...settings } = options;
  const retrySettings = { maxRetries, retryDelayMs, maxRetryDelayMs, onRetry };
  const { provider, modelId, specificationVersion: version } = model;
  const wireTarget = chooseTarget(model, { target, strict });
  const offers = new WeakMap<readonly ToolSpec[], OfferedTools>();

  async function generate(request: ModelRequest): Promise<ModelReply> {
    const { signal, onText } = request;
    const offer = offers.get(request.tools) ?? toOfferedTools(request.tools, wireTarget);
    offers.set(request.tools, offer);
    let hasShownText = false;

    function showText(delta: string): void {
      hasShownText = true;
      onText?.(delta);
    }

    async function attempt(): Promise<ModelReply> {
      const call = { ...settings, prompt: toPrompt(request, model), tools: offer.tools, abortSignal: signal };
      const { stream } = await model.doStream(call as never);
      const context = { provider, version, signal, onWarning, wire: offer, onText: onText && showText };
      return readReply(stream as ReadableStream<StreamPart>, context);
    }

    const place = `${provider} (${modelId})`;
    return withRetries(attempt, { ...retrySettings, place, signal, hasShownText: () => hasShownText });
  }

  return { provider, modelId, generate };
}

function toOfferedTools(specs: readonly ToolSpec[], target: WireTarget): OfferedTools {
  const wire = wireTools(specs, target);
  // The schema is copied because a provider package or middleware may change it in place.
  const tools = wire.definitions.map((tool) => ({
    type: 'function',
    ...tool,
    inputSchema: cloneJson(tool.inputSchema),
  }));
  // Providers refuse an empty list.
  return { ...wire, tools: tools.length > 0 ? tools : undefined };
}
