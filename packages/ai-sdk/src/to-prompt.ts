import type { AssistantPart, Message, ModelRequest } from '@countersign/core';
import { wireArguments, wireName } from '@countersign/core/internal';
import { fromOpaque } from './opaque-parts.js';
import type { AiSdkLanguageModel, PromptMessage, PromptPart } from './specification.js';
import { wireCallIds } from './wire-call-ids.js';

type AssistantMessage = Extract<Message, { role: 'assistant' }>;
type ToolMessage = Extract<Message, { role: 'tool' }>;
type Call = Extract<AssistantPart, { type: 'tool_call' }>;

/** Gemini signs blank text, which these would refuse if the session moved to them. */
const REFUSES_BLANK_TEXT = /anthropic|bedrock/;

/** Parts that a provider may leave out, or accepts only beside others. */
const CANNOT_STAND_ALONE = new Set(['reasoning', 'reasoning-file', 'custom']);

/** Parsing, hashing and scanning happen once for each message or part. Call ids depend on the request, and are not kept. */
const converted = new WeakMap<object, PromptPart | undefined>();

function once<Source extends object, Part extends PromptPart | undefined>(
  source: Source,
  convert: (source: Source) => Part,
): Part {
  if (!converted.has(source)) converted.set(source, convert(source));
  return converted.get(source) as Part;
}

/** Messages and parts are fresh objects, because middleware marks them in place (for prompt caching, say). */
export function toPrompt({ instructions, messages }: ModelRequest, model: AiSdkLanguageModel): PromptMessage[] {
  const prompt: PromptMessage[] = instructions?.trim() ? [{ role: 'system', content: wellFormed(instructions) }] : [];
  const refusesBlankText = REFUSES_BLANK_TEXT.test(model.provider);
  const nextId = wireCallIds();
  const ids = new Map<string, string>();

  function assistantPart(part: AssistantPart): PromptPart | undefined {
    if (part.type === 'opaque') return fromOpaque(part.providerData, model.specificationVersion);
    if (part.type !== 'tool_call') {
      if (refusesBlankText && part.type === 'text' && !/\S/.test(part.text)) return undefined;
      const text = once(part, textPart);
      return text && { ...text };
    }
    const toolCallId = nextId(part);
    ids.set(part.callId, toolCallId);
    return { ...once(part, callPart), toolCallId };
  }

  function addAssistant({ parts }: AssistantMessage): void {
    const content = parts.map(assistantPart).filter((part) => part !== undefined);
    if (content.some(hasContent)) prompt.push({ role: 'assistant', content });
  }

  function addResult(message: ToolMessage): void {
    const result = { ...once(message, resultPart), toolCallId: ids.get(message.callId) };
    const last = prompt.at(-1);
    // Gemini wants all the results of a turn in one message.
    if (last?.role === 'tool') last.content.push(result);
    else prompt.push({ role: 'tool', content: [result] });
  }

  for (const message of messages) {
    if (message.role === 'assistant') addAssistant(message);
    else if (message.role === 'tool') addResult(message);
    else prompt.push({ role: 'user', content: [{ ...once(message, userPart) }] });
  }
  return prompt;
}

/** Providers refuse an assistant message that is blank, or that holds reasoning which led to nothing. */
function hasContent(part: PromptPart): boolean {
  return part.type === 'text' ? /\S/.test(part.text as string) : !CANNOT_STAND_ALONE.has(part.type);
}

function userPart({ text }: { text: string }): PromptPart {
  // Blank text is refused, and without the message the model would be asked to continue its own reply.
  return { type: 'text', text: text.trim() === '' ? '(empty message)' : wellFormed(text) };
}

function textPart(part: Extract<AssistantPart, { text: string }>): PromptPart | undefined {
  const { type, text, providerData } = part;
  if (providerData !== undefined) return { type, text, providerOptions: providerData };
  return text.trim() === '' ? undefined : { type, text: wellFormed(text) };
}

function callPart(call: Call): PromptPart {
  const input = wireArguments(call.arguments);
  return { type: 'tool-call', toolName: wireName(call.name), input, providerOptions: call.providerData };
}

function resultPart({ name, content, isError }: ToolMessage): PromptPart {
  const value = wellFormed(content);
  const output = isError ? { type: 'error-text', value: value || 'The call failed.' } : { type: 'text', value };
  return { type: 'tool-result', toolName: wireName(name), output };
}

/** Text cut in the middle of an emoji has no UTF-8 form, and would fail every later request of its session. */
function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\uFFFD');
}
