import { CountersignError, type AssistantPart, type Limits, type ModelReply } from '@countersign/core';
import { argumentsText, cloneJson, messageOf, shorten } from '@countersign/core/internal';
import { newCallId } from '../log/ids.js';
import type { NewEvent, StopReason } from '../log/log-event.js';
import { race } from '../ports/race.js';
import { pendingMessages } from '../state/messages.js';
import type { SessionState } from '../state/session.js';
import { modelSpan } from '../views/spans.js';
import type { Drive } from './drive.js';
import { selectTools } from './select-tools.js';

/** Longer than any tool's name, and short enough to index. */
export const MAX_NAME_CHARS = 200;

const CUT_SHORT = {
  length: 'the reply was cut off at the token limit, so none of its calls ran; send fewer or shorter calls',
  filtered: "the reply was stopped by the provider's content filter, so none of its calls ran",
};

/** Asks the model for its next reply and logs it, unless the conversation has moved on meanwhile. */
export async function askModel(drive: Drive): Promise<void> {
  const { env, journal, state } = drive;
  const { id: sessionId, revision, instructions, run } = state;
  const append = (events: NewEvent[]): Promise<boolean> =>
    journal.commit((latest) => (latest.revision === revision ? events : undefined));
  const stop = (reason: StopReason): Promise<boolean> => append([{ type: 'run.stopped', reason }]);

  if (state.turn.length > 0 && run.steps >= run.maxSteps) return void (await stop('max_steps'));
  const model = env.registry.agents.get(run.agent)?.model;
  if (!model) {
    const whose = run.agent === undefined ? 'this runtime has' : `the agent "${run.agent}" is gone or has`;
    throw new CountersignError('invalid_setup', `Session ${sessionId} needs a model to go on, and ${whose} none.`, {
      sessionId,
    });
  }
  const messages = state.messages.concat(pendingMessages(state));
  const offered = await race(drive.offeredTools(), drive.patienceMs, drive.halt);
  if (offered === 'cancelled') return;
  if (offered === 'timeout') {
    const message = `Session ${sessionId} cannot go on: authorize or refreshPrincipal gave no answer in ${drive.patienceMs} ms. Resume it to try again.`;
    throw new CountersignError('invalid_setup', message, { sessionId });
  }
  // A model may retry a broken stream only while nobody has seen its text.
  const isHeard = (drive.options.onEvent ?? env.options.onEvent) !== undefined;
  const onText = (text: string): void => drive.emit({ type: 'text.delta', sessionId, text });

  let events: NewEvent[];
  try {
    const request = {
      ...(instructions && { instructions }),
      messages,
      tools: selectTools(drive, offered.value),
      ...(drive.halt && { signal: drive.halt }),
      ...(isHeard && { onText }),
    };
    const asking = env.traced(
      () => modelSpan(sessionId, model),
      async () => model.generate(request),
    );
    const first = await race(asking, undefined, drive.halt);
    if (typeof first === 'string') return;
    if (!Array.isArray(first.value?.parts)) throw new TypeError('generate() must give { parts, finishReason }.');
    events = replyEvents(first.value, state, env.limits);
  } catch (error) {
    if (drive.isHalted || !(await stop('model_failed'))) return;
    const isExplained = error instanceof CountersignError && error.code === 'model_failed';
    const message = isExplained ? error.message : `The model request failed: ${messageOf(error)}`;
    throw new CountersignError('model_failed', message, { cause: isExplained ? error.cause : error, sessionId });
  }
  await append(events);
}

function replyEvents(
  { parts: given, finishReason, usage }: ModelReply,
  state: SessionState,
  limits: Limits,
): NewEvent[] {
  const cutShort = finishReason === 'length' || finishReason === 'filtered' ? finishReason : undefined;
  let unreadable: Record<string, string> | undefined;
  let count = state.calls.size;
  const parts = given.map((part): AssistantPart => {
    if (part.type !== 'tool_call') return cloneJson(part);
    const callId = newCallId(state.id, count++);
    const read = argumentsText(part.arguments, limits);
    // A call that is cut off can look whole: no text at all reads as "no arguments".
    const problem = cutShort ? CUT_SHORT[cutShort] : 'problem' in read ? read.problem : part.problem;
    if (problem) (unreadable ??= {})[callId] = problem;
    return {
      ...cloneJson(part),
      callId,
      name: shorten(String(part.name), MAX_NAME_CHARS),
      arguments: 'text' in read ? read.text : '',
    };
  });
  const replied: NewEvent = {
    type: 'model.replied',
    parts,
    ...(usage && { usage: { ...usage } }),
    ...(unreadable && { unreadable }),
  };
  return cutShort && !unreadable ? [replied, { type: 'run.stopped', reason: cutShort }] : [replied];
}
