// A call that is handed to a child session. Each side's log says when that side is due, so either can be picked up
// after a crash: the child is opened before the parent says so, and stays due until the parent has its answer.
import type { Delegation } from '@countersign/core';
import { succeeded } from '../call/encode.js';
import { failed } from '../call/outcomes.js';
import { childSessionId, shortId } from '../log/ids.js';
import type { CallDelegated, CallFinished, NewEvent, Outcome } from '../log/log-event.js';
import type { Drive } from '../run/drive.js';
import type { Environment } from '../setup/environment.js';
import type { CallState } from '../state/call.js';
import type { SessionState } from '../state/session.js';

/** Opens the child session, unless an earlier attempt has. Gives what the parent records: the link, or a refusal. */
export async function openChild(
  { env, state, options, patienceMs }: Drive,
  call: CallState,
  principal: SessionState['principal'],
  { agent, task }: Delegation,
): Promise<CallDelegated | Outcome> {
  const found = env.registry.agents.get(agent);
  if (!found?.model) return failed(env, 'tool_failed', `There is no agent ${JSON.stringify(agent)} with a model.`);
  // One step is kept back, so that the parent can say what the child found.
  const maxSteps = state.kind === 'call' ? env.limits.maxSteps : state.run.maxSteps - state.run.steps - 1;
  if (maxSteps < 1)
    return failed(env, 'tool_failed', 'The task was not delegated: too few steps are left in this run.');

  const child = env.journal(childSessionId(call.id), options.onEvent);
  child.leaseMs = patienceMs;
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
export async function reportToParent({ env, journal, state, options, patienceMs }: Drive): Promise<void> {
  const { sessionId, callId } = state.parent!;
  const { steps, usage } = state.run;
  const finished: CallFinished = {
    type: 'call.finished',
    callId,
    outcome: answerOf(env, state),
    spent: { steps, usage },
  };
  const parent = env.journal(sessionId, options.onEvent);
  // Whoever carries a child on goes on to its parent.
  parent.leaseMs = patienceMs;
  await parent.refresh();
  await parent.commit(({ calls }) => (calls.has(callId) && !calls.get(callId)!.outcome ? [finished] : undefined));
  await journal.commit(({ hasReported }) => (hasReported ? undefined : [{ type: 'session.reported' }]));
}

function answerOf(env: Environment, { run }: SessionState): Outcome {
  if (!run.stopped) return succeeded(env, { format: 'text', text: run.text });
  const calls = run.calls.map(({ name, outcome }) => `${name} (${outcome?.status ?? 'unknown'})`).join(', ') || 'none';
  const text = `The agent "${run.agent}" stopped before it had finished (${run.stopped}). Its calls stand: ${calls}.`;
  return failed(env, 'tool_failed', text);
}
