import type { Principal, ToolSpec } from '@countersign/core';
import { offeredTools } from '../call/authorize.js';
import type { Journal } from '../journal/journal.js';
import { requirePrincipal, sameIdentity } from '../log/principal.js';
import type { Environment } from '../setup/environment.js';
import type { CallState } from '../state/call.js';
import type { SessionState } from '../state/session.js';
import type { ApprovalRequest } from '../views/approval-request.js';
import type { EventListener, RuntimeEvent } from '../views/public-events.js';

export interface DriveOptions {
  /** Cancels the model request and the running calls, and stops the run. */
  readonly signal?: AbortSignal;
  /**
   * Answers confirmations as the requester. Only `true` approves, and `false` rejects. After anything else, or an
   * exception, the call still waits.
   */
  readonly onApproval?: (request: ApprovalRequest) => boolean | undefined | Promise<boolean | undefined>;
  /** Takes this operation's events, as the runtime's `onEvent` takes all. */
  readonly onEvent?: EventListener;
}

/** Under this, the lease's renewals would outnumber the session's own appends. */
const MIN_PATIENCE_MS = 1000;

const GONE = Symbol('gone');

/** One process carrying one session forward, for as long as there is something that it can do. */
export class Drive {
  readonly signal: AbortSignal | undefined;
  /** Aborts with `signal`, and also when the caller stops listening. That starts nothing new, and lets handlers finish. */
  readonly halt: AbortSignal | undefined;
  /** How long checks may take, and how long a silent process is taken to be alive. */
  readonly patienceMs: number;
  /** The run whose principal the caller has just vouched for. */
  ownRunId: string | undefined;
  /** The caller, when they are here to repeat a keyed call. */
  present: Principal | undefined;
  /** By delegated call, the drive of its child session. */
  readonly children = new Map<string, Drive>();
  private offer: { readonly runId: string; readonly tools: Promise<ToolSpec[]> } | undefined;

  constructor(
    readonly env: Environment,
    readonly journal: Journal,
    readonly options: DriveOptions,
    abandoned?: AbortSignal,
  ) {
    this.signal = options.signal;
    this.halt =
      options.signal && abandoned ? AbortSignal.any([options.signal, abandoned]) : (options.signal ?? abandoned);
    this.patienceMs = Math.max(env.limits.timeoutMs, MIN_PATIENCE_MS);
    journal.leaseMs = this.patienceMs;
  }

  get state(): SessionState {
    return this.journal.state;
  }

  get isHalted(): boolean {
    return this.halt?.aborted === true;
  }

  emit(event: RuntimeEvent): void {
    this.env.emit(event, this.options.onEvent);
  }

  /** The principal that a call runs as, then any later view of them that must also be authorised. Undefined if gone. */
  async principalsOf(call: CallState): Promise<(Principal | undefined)[] | undefined> {
    const requester = call.request ? call.request.requester : call.requester;
    const isVouchedFor = !call.request && this.ownRunId === this.state.run.id;
    if (isVouchedFor) return [requester];
    const current = await this.refresh(requester);
    if (current === GONE) return undefined;
    // With no way to ask who they are now, the next best is who they were when last seen.
    const lastSeen = this.present ?? this.state.principal;
    const isSame = this.env.options.refreshPrincipal ?? JSON.stringify(lastSeen) === JSON.stringify(current);
    return isSame ? [current] : [current, lastSeen];
  }

  /** The tools to show the model. Worked out once a run: each call is authorised again anyway. */
  offeredTools(): Promise<ToolSpec[]> {
    const { run, principal, sandbox } = this.state;
    const list = async (): Promise<ToolSpec[]> => {
      const current = this.ownRunId === run.id ? principal : await this.refresh(principal);
      return current === GONE ? [] : offeredTools(this.env, current, { agent: run.agent, sandbox: sandbox?.name });
    };
    if (this.offer?.runId !== run.id) this.offer = { runId: run.id, tools: list() };
    return this.offer.tools;
  }

  private async refresh(stored: Principal | undefined): Promise<Principal | undefined | typeof GONE> {
    const { refreshPrincipal } = this.env.options;
    if (!stored || !refreshPrincipal) return stored;
    const given = await this.env.runAs(stored, async () => refreshPrincipal(stored));
    const current = given ? requirePrincipal(given, 'The result of refreshPrincipal') : undefined;
    return current && sameIdentity(current, stored) ? current : GONE;
  }
}
