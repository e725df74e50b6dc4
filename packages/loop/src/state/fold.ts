import { CountersignError, type Usage } from '@countersign/core';
import { deepFreeze } from '@countersign/core/internal';
import {
  LOG_FORMAT,
  type CallEvent,
  type CallProposed,
  type Logged,
  type NewEvent,
  type Outcome,
  type StateChanges,
} from '../log/log-event.js';
import { foldApproval } from './approval.js';
import { mayHaveActed, type CallState } from './call.js';
import { noticeOf, pendingMessages, textOf } from './messages.js';
import { callsIn, newRun, type SessionState } from './session.js';

type Folds = { [Event in NewEvent as Event['type']]: (state: SessionState, event: Logged<Event>) => void };

const FOLDS: Folds = {
  'session.opened'(state, { kind, principal, keyed, parent }) {
    state.parent = parent;
    state.kind = kind;
    state.keyed = keyed === true;
    state.principal = deepFreeze(principal);
  },
  'session.reported'(state) {
    state.hasReported = true;
  },
  'sandbox.bound'(state, { name, workspace }) {
    state.sandbox ??= { name, workspace };
  },
  'run.started'(state, event) {
    state.run = newRun(event.runId, event.agent, event.maxSteps, [...state.open]);
    state.principal = deepFreeze(event.principal);
    state.instructions = event.instructions ?? state.instructions;
    state.queued.push({ role: 'user', text: event.input });
    state.unanswered = 'user';
    state.revision++;
  },
  'run.stopped'(state, { reason }) {
    state.run.stopped = reason;
    state.revision++;
  },
  'model.replied'(state, { parts, usage, unreadable, at }) {
    const { run } = state;
    for (const message of pendingMessages(state)) state.messages.push(message);
    state.messages.push({ role: 'assistant', parts });
    for (const call of callsIn(state, state.turn)) call.told = true;
    // An outcome that arrives after the run's last word starts a new stretch of work, with its own step budget.
    run.steps = state.turn.length === 0 && state.unanswered === 'notice' ? 1 : run.steps + 1;
    state.turn = [];
    state.queued = [];
    state.unanswered = undefined;
    state.revision++;
    run.stopped = undefined;
    run.text = textOf(parts);
    if (usage) run.usage = sum(run.usage, usage);
    for (const part of parts) {
      if (part.type === 'tool_call') addCall(state, part, unreadable?.[part.callId], run.agent, at);
    }
  },
  'call.proposed'(state, event) {
    addCall(state, event, event.unreadable, event.agent, event.at);
  },
  'approval.requested': (state, event) => foldApproval(callOf(state, event), event),
  'approval.decided': (state, event) => foldApproval(callOf(state, event), event),
  'call.started'(state, event) {
    const call = callOf(state, event);
    call.started = event;
    call.lost = undefined;
  },
  'call.lost'(state, event) {
    const call = callOf(state, event);
    call.lost = event;
    if (mayHaveActed(call)) state.effects++;
    if (call.told && !event.retry) state.queued.push(noticeOf(call));
    state.revision++;
  },
  'call.delegated'(state, event) {
    callOf(state, event).delegated = event;
  },
  'call.finished'(state, event) {
    if (!endCall(state, callOf(state, event), event.outcome)) return;
    if (event.spent) {
      state.run.steps += event.spent.steps;
      state.run.usage = sum(state.run.usage, event.spent.usage);
    }
    if (event.state) changeValues(state, event.state);
  },
  'call.settled'(state, event) {
    endCall(state, callOf(state, event), event.outcome);
  },
};

/** Applies the next event of the log. */
export function fold(state: SessionState, event: Logged): void {
  if (event.v !== LOG_FORMAT || !Object.hasOwn(FOLDS, event.type)) {
    throw new CountersignError(
      'newer_format',
      `Session ${state.id} holds an event (${event.type}, format ${event.v}) that this version of Countersign ` +
        `does not know. Nothing was run or changed. Upgrade Countersign to continue it.`,
    );
  }
  (FOLDS[event.type] as (state: SessionState, event: Logged) => void)(state, event);
  state.version++;
}

function changeValues(state: SessionState, { set, removed }: StateChanges): void {
  const values = { ...state.values, ...set };
  for (const key of removed) delete values[key];
  state.values = values;
}

function sum(a: Usage, b: Usage): Usage {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    totalTokens: a.totalTokens + b.totalTokens,
  };
}

function addCall(
  state: SessionState,
  proposed: Pick<CallProposed, 'callId' | 'name' | 'arguments'>,
  unreadable: string | undefined,
  agent: string | undefined,
  proposedAt: number,
): void {
  const { callId: id, name, arguments: text } = proposed;
  const call = {
    id,
    name,
    arguments: text,
    unreadable,
    requester: state.principal,
    agent,
    sandbox: state.sandbox?.name,
    proposedAt,
    history: [],
  };
  state.calls[id] = call;
  state.callCount++;
  state.open.push(id);
  state.turn.push(id);
  state.run.callIds.push(id);
}

function callOf(state: SessionState, event: Logged<CallEvent>): CallState {
  const call = state.calls[event.callId];
  if (!call)
    throw new CountersignError('changed', `The log of session ${state.id} is damaged: ${event.type} has no call.`);
  call.history.push(event);
  return call;
}

function endCall(state: SessionState, call: CallState, outcome: Outcome): boolean {
  if (call.outcome) return false;
  call.outcome = outcome;
  state.open.splice(state.open.indexOf(call.id), 1);
  if (mayHaveActed(call)) state.effects++;
  state.revision++;
  if (call.told) state.queued.push(noticeOf(call));
  // Someone is waiting to hear how an approval or a delegated task ended. Any other late result keeps until the user writes.
  if (call.told && (call.request ?? call.delegated)) state.unanswered ??= 'notice';
  return true;
}
