import { createHash } from 'node:crypto';

/** Anthropic's alphabet, and the length that OpenAI's Chat API allows. */
const ACCEPTED_BY_ALL = /^[A-Za-z0-9_-]{1,40}$/;

interface Call {
  readonly callId: string;
  readonly providerCallId?: string;
}

const substitutes = new WeakMap<Call, string>();

/**
 * Gives out the call ids of one request, to be asked in the order of the history. A call keeps the provider's id
 * if that is valid and no earlier call has it, so an id does not change as the history grows.
 */
export function wireCallIds(): (call: Call) => string {
  const taken = new Set<string>();
  return (call) => {
    let id = call.providerCallId ?? '';
    if (!ACCEPTED_BY_ALL.test(id) || taken.has(id)) {
      id = substitutes.get(call) ?? derive(call.callId);
      substitutes.set(call, id);
    }
    while (taken.has(id)) id = derive(id);
    taken.add(id);
    return id;
  };
}

/** Nine letters and digits: the narrowest form that a provider asks for (Mistral). */
function derive(seed: string): string {
  const digest = createHash('sha256').update(seed).digest('base64');
  return digest.replace(/[^A-Za-z0-9]/g, '').slice(0, 9);
}
