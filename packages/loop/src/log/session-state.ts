import type { JsonValue, Message, Principal, Usage } from '@countersign/core';
import type {
  ApprovalDecided,
  ApprovalRequested,
  CallDelegated,
  CallEvent,
  CallLost,
  CallStarted,
  Logged,
  Outcome,
  PinnedInput,
  SandboxBound,
  SessionOpened,
  StopReason,
} from './log-event.js';

export interface CallState {
  readonly id: string;
  readonly name: string;
  readonly arguments: string;
  readonly unreadable: string | undefined;
  readonly requester: Principal | undefined;
  readonly agent: string | undefined;
  readonly sandbox: string | undefined;
  readonly proposedAt: number;
  readonly history: Logged<CallEvent>[];
  request?: Logged<ApprovalRequested>;
  decision?: Logged<ApprovalDecided>;
  /** The latest attempt. */
  started?: Logged<CallStarted>;
  lost?: Logged<CallLost> | undefined;
  delegated?: CallDelegated;
  outcome?: Outcome;
  /** The model has been shown a result for it, so anything newer reaches the model as a notice. */
  told?: true;
}

export interface RunState {
  readonly id: string;
  readonly agent: string | undefined;
  readonly maxSteps: number;
  /** Its own calls, after those that were open when it began. */
  readonly calls: CallState[];
  steps: number;
  text: string;
  usage: Usage;
  stopped: StopReason | undefined;
}

/** The fold of a session's log. */
export interface SessionState {
  readonly id: string;
  /** How many events have been folded. Zero is a session that does not exist. */
  version: number;
  kind: 'run' | 'call';
  keyed: boolean;
  parent: SessionOpened['parent'];
  hasReported: boolean;
  sandbox: Omit<SandboxBound, 'type'> | undefined;
  /** The owner, as of the latest run. */
  principal: Principal | undefined;
  instructions: string;
  run: RunState;
  readonly calls: Map<string, CallState>;
  /** The calls with no outcome, in call order. */
  readonly open: Set<CallState>;
  readonly values: Map<string, JsonValue>;
  /** The transcript up to the model's latest reply. */
  readonly messages: Message[];
  /** The calls of that reply. */
  turn: CallState[];
  /** User messages and notices since that reply. */
  queued: Message[];
  /** What in `queued` calls for an answer. */
  unanswered: 'user' | 'notice' | undefined;
  /** Changes whenever what the model would be shown does. */
  revision: number;
  /** Changes whenever a call that may have had an effect stops running. */
  effects: number;
}

const NO_USAGE: Usage = Object.freeze({ inputTokens: 0, outputTokens: 0, totalTokens: 0 });

export function newRun(id: string, agent: string | undefined, maxSteps: number, calls: CallState[]): RunState {
  return { id, agent, maxSteps, calls, steps: 0, text: '', usage: NO_USAGE, stopped: undefined };
}

export function emptyState(id: string): SessionState {
  return {
    id,
    version: 0,
    kind: 'call',
    keyed: false,
    parent: undefined,
    hasReported: false,
    sandbox: undefined,
    principal: undefined,
    instructions: '',
    run: newRun('', undefined, 0, []),
    calls: new Map(),
    open: new Set(),
    values: new Map(),
    messages: [],
    turn: [],
    queued: [],
    unanswered: undefined,
    revision: 0,
    effects: 0,
  };
}

export type Phase = 'proposed' | 'pending' | 'approved' | 'running' | 'delegated' | 'unknown' | 'ended';

/** Where the log leaves a call, whatever the time is. */
export function phaseOf(call: CallState): Phase {
  if (call.outcome) return 'ended';
  if (call.delegated) return 'delegated';
  if (call.started && !call.lost) return 'running';
  if (call.lost && !call.lost.retry) return 'unknown';
  if (!call.request) return 'proposed';
  return call.decision?.decision === 'approved' ? 'approved' : 'pending';
}

export const mayHaveActed = ({ started }: CallState): boolean => !!started && started.repeatable !== 'readOnly';

export function openCalls(state: SessionState, phase: Phase): CallState[] {
  const calls: CallState[] = [];
  for (const call of state.open) if (phaseOf(call) === phase) calls.push(call);
  return calls;
}

/** The approved call of unknown outcome that holds the session, if there is one. */
export function parkedOn(state: SessionState): CallState | undefined {
  return openCalls(state, 'unknown').find((call) => call.request);
}

/** When the passing of time alone ends the call's present phase. */
export function overdueAt(call: CallState): number {
  const phase = phaseOf(call);
  if (phase === 'running') return call.started!.deadline;
  return phase === 'pending' || phase === 'approved' ? (call.request!.expiresAt ?? Infinity) : Infinity;
}

/** The input that runs, or ran. */
export function finalInput(call: CallState): Partial<PinnedInput> | undefined {
  return call.decision?.edit ?? call.request ?? call.started;
}
