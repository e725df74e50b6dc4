// A call that is handed to a child session. Each side's log says when that side is due, so either can be picked up
// after a crash: the child is opened before the parent says so, and stays due until the parent has its answer.
import type { Delegation } from '@countersign/core';
import type { Journal } from '../journal/journal.js';
import { childSessionId, shortId } from '../log/ids.js';
import type { CallDelegated, CallFinished, NewEvent, Outcome } from '../log/log-event.js';
import { failed, succeeded } from '../log/outcomes.js';
import type { Needs } from '../setup/services.js';
import type { CallState } from '../state/call.js';
import { callsIn, type SessionState } from '../state/session.js';
import type { EventListener } from '../views/public-events.js';

interface Delegator {
  readonly services: Needs<'registry' | 'limits' | 'journals'>;
  readonly journal: Journal;
  readonly state: SessionState;
  readonly options: { readonly onEvent?: EventListener };
}

/** Opens the child session, unless an earlier attempt has. Gives what the parent records: the link, or a refusal. */
export async function openChild(
  { services, state, options }: Delegator,
  call: CallState,
  principal: SessionState['principal'],
  { agent, task }: Delegation,
): Promise<CallDelegated | Outcome> {
  const found = services.registry.agents.get(agent);
  if (!found?.model)
    return failed(services.limits, 'tool_failed', `There is no agent ${JSON.stringify(agent)} with a model.`);
  // One step is kept back, so that the parent can say what the child found.
  const maxSteps = state.kind === 'call' ? services.limits.maxSteps : state.run.maxSteps - state.run.steps - 1;
  if (maxSteps < 1)
    return failed(services.limits, 'tool_failed', 'The task was not delegated: too few steps are left in this run.');

  const child = services.journals.create(childSessionId(call.id), options.onEvent);
  child.leaseMs = services.limits.leaseMs;
  const who = principal && { principal };
  const opening: NewEvent[] = [
    { type: 'session.opened', kind: 'run', parent: { sessionId: state.id, callId: call.id }, ...who },
    ...(state.sandbox ? [{ type: 'sandbox.bound', ...state.sandbox } as const] : []),
    { type: 'run.started', runId: shortId(), input: task, agent, instructions: found.instructions, maxSteps, ...who },
  ];
  await child.commit(({ version }) => (version === 0 ? opening : undefined));
  return { type: 'call.delegated', callId: call.id, childId: child.state.id, agent };
}

/** Gives a finished child's answer to its parent's call, with the steps and tokens that it used. */
export async function reportToParent({ services, journal, state, options }: Delegator): Promise<void> {
  const { sessionId, callId } = state.parent!;
  const { steps, usage } = state.run;
  const finished: CallFinished = {
    type: 'call.finished',
    callId,
    outcome: answerOf(services, state),
    spent: { steps, usage },
  };
  const parent = services.journals.create(sessionId, options.onEvent);
  // Whoever carries a child on goes on to its parent.
  parent.leaseMs = services.limits.leaseMs;
  await parent.refresh();
  await parent.commit(({ calls }) => (calls[callId] && !calls[callId].outcome ? [finished] : undefined));
  await journal.commit(({ hasReported }) => (hasReported ? undefined : [{ type: 'session.reported' }]));
}

function answerOf(services: Needs<'limits'>, state: SessionState): Outcome {
  const { run } = state;
  if (!run.stopped) return succeeded(services.limits, { format: 'text', text: run.text });
  const calls =
    callsIn(state, run.callIds)
      .map(({ name, outcome }) => `${name} (${outcome?.status ?? 'unknown'})`)
      .join(', ') || 'none';
  const text = `The agent "${run.agent}" stopped before it had finished (${run.stopped}). Its calls stand: ${calls}.`;
  return failed(services.limits, 'tool_failed', text);
}
