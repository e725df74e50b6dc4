import { CountersignError, type AssistantPart, type Limits, type ModelReply } from '@countersign/core';
import { argumentsText, cloneJson, messageOf, shorten } from '@countersign/core/internal';
import { MAX_NAME_CHARS, newCallId } from '../log/ids.js';
import type { NewEvent, StopReason } from '../log/log-event.js';
import { race } from '../ports/race.js';
import { pendingMessages } from '../state/messages.js';
import type { SessionState } from '../state/session.js';
import { modelSpan } from '../views/spans.js';
import { selectTools } from './select-tools.js';
import type { SessionRunner } from './session-runner.js';

const CUT_SHORT = {
  length: 'the reply was cut off at the token limit, so none of its calls ran; send fewer or shorter calls',
  filtered: "the reply was stopped by the provider's content filter, so none of its calls ran",
};

/** Asks the model for its next reply and logs it, unless the conversation has moved on meanwhile. */
export async function askModel(runner: SessionRunner): Promise<void> {
  const { services, journal, state } = runner;
  const { id: sessionId, revision, instructions, run } = state;
  const append = (events: NewEvent[]): Promise<boolean> =>
    journal.commit((latest) => (latest.revision === revision ? events : undefined));
  const stop = (reason: StopReason): Promise<boolean> => append([{ type: 'run.stopped', reason }]);

  if (state.turn.length > 0 && run.steps >= run.maxSteps) return void (await stop('max_steps'));
  const model = services.registry.agents.get(run.agent)?.model;
  if (!model) {
    const whose = run.agent === undefined ? 'this runtime has' : `the agent "${run.agent}" is gone or has`;
    throw new CountersignError('invalid_setup', `Session ${sessionId} needs a model to go on, and ${whose} none.`, {
      sessionId,
    });
  }
  const messages = state.messages.concat(pendingMessages(state));
  const offered = await race(services.clock, runner.offeredTools(), services.limits.checkTimeoutMs, runner.halt);
  if (offered === 'cancelled') return;
  if (offered === 'timeout') {
    const message = `Session ${sessionId} cannot go on: authorize or refreshPrincipal gave no answer in ${services.limits.checkTimeoutMs} ms. Resume it to try again.`;
    throw new CountersignError('invalid_setup', message, { sessionId });
  }
  // A model may retry a broken stream only while nobody has seen its text.
  const isHeard = (runner.options.onEvent ?? services.options.onEvent) !== undefined;
  const onText = (text: string): void => runner.emit({ type: 'text.delta', sessionId, text });

  let events: NewEvent[];
  try {
    const request = {
      ...(instructions && { instructions }),
      messages,
      tools: selectTools(runner, offered.value),
      ...(runner.halt && { signal: runner.halt }),
      ...(isHeard && { onText }),
    };
    const asking = services.traced(
      () => modelSpan(sessionId, model),
      async () => model.generate(request),
    );
    const first = await race(services.clock, asking, undefined, runner.halt);
    if (typeof first === 'string') return;
    if (!Array.isArray(first.value?.parts)) throw new TypeError('generate() must give { parts, finishReason }.');
    events = replyEvents(first.value, state, services.limits);
  } catch (error) {
    if (runner.isHalted || !(await stop('model_failed'))) return;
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
  let count = state.callCount;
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
