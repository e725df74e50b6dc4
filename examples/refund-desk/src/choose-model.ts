import { aiSdkModel } from '@countersign/ai-sdk';
import type { Model, ModelRequest } from '@countersign/core';
import { scriptedModel, type ScriptedReply } from '@countersign/loop/testing';

type Environment = Readonly<Record<string, string | undefined>>;

interface Provider {
  readonly keyVariable: string;
  readonly urlVariable: string;
  load(modelId: string, settings: { apiKey: string; baseURL?: string }): Promise<Model>;
}

const PROVIDERS: Record<string, Provider> = {
  openai: {
    keyVariable: 'OPENAI_API_KEY',
    urlVariable: 'OPENAI_BASE_URL',
    load: async (id, settings) => aiSdkModel((await import('@ai-sdk/openai')).createOpenAI(settings)(id)),
  },
  anthropic: {
    keyVariable: 'ANTHROPIC_API_KEY',
    urlVariable: 'ANTHROPIC_BASE_URL',
    load: async (id, settings) => aiSdkModel((await import('@ai-sdk/anthropic')).createAnthropic(settings)(id)),
  },
  google: {
    keyVariable: 'GOOGLE_GENERATIVE_AI_API_KEY',
    urlVariable: 'GOOGLE_GENERATIVE_AI_BASE_URL',
    load: async (id, settings) => aiSdkModel((await import('@ai-sdk/google')).createGoogleGenerativeAI(settings)(id)),
  },
};

/** The model that a setting such as `openai:gpt-5.5` names, with its key and base URL from the environment. */
export async function providerModel(setting: string, env: Environment): Promise<Model> {
  // Only the first colon separates: the ids of fine-tuned models hold more.
  const [, name = '', modelId = ''] = /^([^:]+):(.+)$/.exec(setting) ?? [];
  if (!Object.hasOwn(PROVIDERS, name)) {
    throw new Error(
      `COUNTERSIGN_MODEL cannot be "${setting}". Write provider:model, such as openai:gpt-5.5. ` +
        `The providers are ${Object.keys(PROVIDERS).join(', ')}.`,
    );
  }
  const { keyVariable, urlVariable, load } = PROVIDERS[name]!;
  const apiKey = env[keyVariable];
  const baseURL = env[urlVariable] || undefined;
  if (!apiKey) throw new Error(`${setting} needs a key. Set ${keyVariable}, or unset COUNTERSIGN_MODEL.`);
  if (baseURL && !(/^https?:\/\//i.test(baseURL) && URL.canParse(baseURL))) {
    throw new Error(`${urlVariable} must be a URL that starts with http:// or https://.`);
  }
  return load(modelId, { apiKey, baseURL });
}

export const SCRIPTED_REQUEST = 'The espresso machine of order A-1001 arrived broken. Refund it in full.';

/** What a model might do with `SCRIPTED_REQUEST`. It reads no result, so its last line fits any decision. */
const SCRIPT: readonly ScriptedReply[] = [
  { toolCalls: [{ name: 'look_up_order', arguments: { orderId: 'A-1001' } }] },
  { toolCalls: [{ name: 'issue_refund', arguments: { orderId: 'A-1001', amount: 250, reason: 'Arrived broken.' } }] },
  { text: 'The manager has decided on the refund for order A-1001. The outcome is above.' },
];

/** Finds its place in the script from the conversation, which may have begun in another process. */
export function scriptedClerk(): Model {
  const nextLine = ({ messages }: ModelRequest): ScriptedReply => {
    const [first] = messages;
    if (first?.role !== 'user' || first.text !== SCRIPTED_REQUEST) {
      return { text: 'A real model began this conversation, and the script cannot add to it.' };
    }
    return SCRIPT[messages.filter(({ role }) => role === 'assistant').length] ?? SCRIPT.at(-1)!;
  };
  return scriptedModel(SCRIPT.map(() => nextLine));
}
