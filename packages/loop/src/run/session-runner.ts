import type { Delegation, Principal, ToolSpec } from '@countersign/core';
import type { CallSite, Requester } from '../call/call-site.js';
import { offeredTools } from '../call/offered-tools.js';
import { openChild } from '../delegation/delegation.js';
import type { Journal } from '../journal/journal.js';
import type { CallDelegated, Outcome } from '../log/log-event.js';
import { requirePrincipal, sameIdentity } from '../log/principal.js';
import type { Services } from '../setup/services.js';
import type { CallState } from '../state/call.js';
import type { SessionState } from '../state/session.js';
import type { SessionTree } from '../state/tree.js';
import type { ApprovalRequest } from '../views/approval-request.js';
import type { EventListener, RuntimeEvent } from '../views/public-events.js';

export interface OperationOptions {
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

const GONE = Symbol('gone');

/** One process carrying one session forward, for as long as there is something that it can do. */
export class SessionRunner implements CallSite {
  readonly signal: AbortSignal | undefined;
  /** Aborts with `signal`, and also when the caller stops listening. That starts nothing new, and lets handlers finish. */
  readonly halt: AbortSignal | undefined;
  /** The run whose principal the caller has just vouched for. */
  ownRunId: string | undefined;
  /** The caller, when they are here to repeat a keyed call. */
  currentCaller: Principal | undefined;
  /** By delegated call, the runner of its child session. */
  readonly children = new Map<string, SessionRunner>();
  private offer: { readonly runId: string; readonly tools: Promise<ToolSpec[]> } | undefined;

  constructor(
    readonly services: Services,
    readonly journal: Journal,
    readonly options: OperationOptions,
    abandoned?: AbortSignal,
  ) {
    this.signal = options.signal;
    this.halt =
      options.signal && abandoned ? AbortSignal.any([options.signal, abandoned]) : (options.signal ?? abandoned);
    journal.leaseMs = services.limits.leaseMs;
  }

  get state(): SessionState {
    return this.journal.state;
  }

  get isHalted(): boolean {
    return this.halt?.aborted === true;
  }

  emit(event: RuntimeEvent): void {
    this.services.announcer.emit(event, this.options.onEvent);
  }

  tree(): SessionTree {
    return [this.state];
  }

  delegate(
    call: CallState,
    principal: Principal | undefined,
    delegation: Delegation,
  ): Promise<CallDelegated | Outcome> {
    return openChild(this, call, principal, delegation);
  }

  async requesterOf(call: CallState): Promise<Requester | undefined> {
    const requester = call.request ? call.request.requester : call.requester;
    const isVouchedFor = !call.request && this.ownRunId === this.state.run.id;
    if (isVouchedFor) return { principal: requester, views: [requester] };
    const current = await this.refresh(requester);
    if (current === GONE) return undefined;
    // With no way to ask who they are now, the next best is who they were when last seen.
    const lastSeen = this.currentCaller ?? this.state.principal;
    const isSame = this.services.options.refreshPrincipal ?? JSON.stringify(lastSeen) === JSON.stringify(current);
    return { principal: current, views: isSame ? [current] : [current, lastSeen] };
  }

  /** The tools to show the model. Worked out once a run: each call is authorised again anyway. */
  offeredTools(): Promise<ToolSpec[]> {
    const { run, principal, sandbox } = this.state;
    const list = async (): Promise<ToolSpec[]> => {
      const current = this.ownRunId === run.id ? principal : await this.refresh(principal);
      return current === GONE ? [] : offeredTools(this.services, current, { agent: run.agent, sandbox: sandbox?.name });
    };
    if (this.offer?.runId !== run.id) this.offer = { runId: run.id, tools: list() };
    return this.offer.tools;
  }

  private async refresh(stored: Principal | undefined): Promise<Principal | undefined | typeof GONE> {
    const { refreshPrincipal } = this.services.options;
    if (!stored || !refreshPrincipal) return stored;
    const given = await this.services.runAs(stored, async () => refreshPrincipal(stored));
    const current = given ? requirePrincipal(given, 'The result of refreshPrincipal') : undefined;
    return current && sameIdentity(current, stored) ? current : GONE;
  }
}
