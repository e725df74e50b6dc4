import { createHash } from 'node:crypto';
import { canonicalJson } from '@countersign/core/internal';
import { partsOf, type HistoryMessage, type Part } from './history.js';

interface ProposedCall {
  /** The name on the wire, as the history has it. */
  readonly toolName: string;
  readonly toolCallId: string;
  readonly input: unknown;
  readonly messages: readonly HistoryMessage[];
}

const digest = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');
const signatureOf = (call: Part | ProposedCall): string => digest([call.toolName, canonicalJson(call.input ?? null)]);
const isReference = (value: unknown): value is object => typeof value === 'object' && value !== null;

/**
 * Makes a call's key from its position: "the second `refund` with these arguments, after this history". That survives a
 * replay, and tells apart the calls to which a provider gave one id.
 */
export class CallKeys {
  readonly #scope: { readonly conversationId?: string; readonly agent?: string };
  readonly #countsByStep = new WeakMap<object, Map<string, number>>();
  readonly #placeInStep = new WeakMap<object, number>();

  constructor(scope: { readonly conversationId?: string; readonly agent?: string }) {
    this.#scope = scope;
  }

  /** The SDK announces each call of a step once, in order. Counting here lets `execute` be repeated safely. */
  announce(call: ProposedCall): void {
    const counts = this.#countsByStep.get(call.messages) ?? new Map<string, number>();
    const signature = signatureOf(call);
    const place = counts.get(signature) ?? 0;
    this.#countsByStep.set(call.messages, counts.set(signature, place + 1));
    if (isReference(call.input)) this.#placeInStep.set(call.input, place);
  }

  keyOf(call: ProposedCall): string {
    const { conversationId, agent } = this.#scope;
    const turnStart = call.messages.findLastIndex(({ role }) => role === 'user') + 1;
    const turn = call.messages.slice(turnStart).flatMap(partsOf);
    const signature = signatureOf(call);
    const ownIndex = indexInHistory(call, turn);
    const earlier = (ownIndex < 0 ? turn : turn.slice(0, ownIndex)).filter(
      (part) => part.type === 'tool-call' && signatureOf(part) === signature,
    );
    const inStep = ownIndex < 0 && isReference(call.input) ? (this.#placeInStep.get(call.input) ?? 0) : 0;
    // A model that is asked again makes up new ids, so they count only when nothing else tells conversations apart.
    const conversation = conversationId === undefined ? ['call', call.toolCallId] : ['conversation', conversationId];
    const history = call.messages.slice(0, turnStart).flatMap(stablePartsOf);
    return `ai-sdk:${digest([conversation, agent, history, signature, earlier.length + inStep])}`;
  }
}

/** A call is in its own history when the app has added the SDK's `needsApproval`, and the SDK now resumes it. */
function indexInHistory({ toolCallId, messages }: ProposedCall, turn: readonly Part[]): number {
  const last = messages.at(-1);
  if (!last || !partsOf(last).some(({ type }) => type === 'tool-approval-response')) return -1;
  const index = turn.findLastIndex(
    (part) => part.toolCallId === toolCallId && (part.type === 'tool-call' || part.type === 'tool-result'),
  );
  return turn[index]?.type === 'tool-call' ? index : -1;
}

/** Leaves out what changes as a history is saved and used: bytes, provider data, system text and tool results. */
function stablePartsOf(message: HistoryMessage): unknown[] {
  const { role } = message;
  if (role !== 'user' && role !== 'assistant') return [];
  return partsOf(message).flatMap((part) => {
    if (part.type === 'text') return part.text === '' ? [] : [[role, part.text]];
    if (part.type === 'tool-call') return [[role, part.toolCallId, signatureOf(part)]];
    return role === 'user' ? [[role]] : [];
  });
}
