import type { Model, ModelReply, ModelRequest } from '@countersign/core';
import { race } from '../ports/race.js';
import { modelSpan } from '../views/spans.js';
import type { SessionRunner } from './session-runner.js';

interface Abortable {
  readonly controller: AbortController;
  readonly signal: AbortSignal;
}

/** One for all of a runner's requests until one times out, because a signal costs more to make than a step does. */
const abortables = new WeakMap<SessionRunner, Abortable>();

/** One model request, within its deadline. Undefined if the caller gave up first. Rejects if there is no whole reply. */
export async function generate(
  runner: SessionRunner,
  model: Model,
  question: Pick<ModelRequest, 'instructions' | 'messages' | 'tools'>,
): Promise<ModelReply | undefined> {
  const { services, operation, halt } = runner;
  const { modelTimeoutMs } = services.limits;
  const sessionId = runner.state.id;
  const { controller, signal } = abortableFor(runner);
  // A model may retry a broken stream only while nobody has seen its text.
  const isHeard = (operation.options.onEvent ?? services.options.onEvent) !== undefined;
  const onText = (text: string): void => {
    if (!controller.signal.aborted) runner.emit({ type: 'text.delta', sessionId, text });
  };
  const asking = services.traced(
    () => modelSpan(sessionId, model),
    async () => model.generate({ ...question, signal, ...(isHeard && { onText }) }),
  );
  const first = await race(services.clock, asking, modelTimeoutMs, halt);
  if (first === 'cancelled') return undefined;
  if (first === 'timeout') {
    const timedOut = new DOMException(
      `it gave no whole reply in ${modelTimeoutMs} ms (limits.modelTimeoutMs).`,
      'TimeoutError',
    );
    abortables.delete(runner);
    controller.abort(timedOut);
    throw timedOut;
  }
  if (!Array.isArray(first.value?.parts)) throw new TypeError('generate() must give { parts, finishReason }.');
  return first.value;
}

function abortableFor(runner: SessionRunner): Abortable {
  const known = abortables.get(runner);
  if (known) return known;
  const controller = new AbortController();
  const made = {
    controller,
    signal: runner.halt ? AbortSignal.any([runner.halt, controller.signal]) : controller.signal,
  };
  abortables.set(runner, made);
  return made;
}
