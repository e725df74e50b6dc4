import type { Principal, ToolSpec } from '@countersign/core';
import type { CallSite, Requester, Task } from '../call/call-site.js';
import { allowedTools } from '../call/offered-tools.js';
import { openChild } from '../delegation/open-child.js';
import type { Journal } from '../journal/journal.js';
import type { CallDelegated, Outcome } from '../log/log-event.js';
import type { Services } from '../setup/services.js';
import type { CallState } from '../state/call.js';
import { nextStep, type Outlook, type Step } from '../state/next-step.js';
import { isLeasedToAnother, type SessionState } from '../state/session.js';
import { isBusyElsewhere, isParked, type SessionTree } from '../state/tree.js';
import type { RuntimeEvent } from '../views/public-events.js';
import type { Operation } from './operation.js';
import { currentRequester, refreshed } from './requester.js';

/** One session's part in an operation. All that it knows of its principal, parking and budget comes from the tree. */
export class SessionRunner implements CallSite {
  readonly services: Services;
  readonly signal: AbortSignal | undefined;
  readonly halt: AbortSignal | undefined;
  /** The run that the session was in when the operation reached it. */
  readonly runId: string;
  /** The approved calls that this operation has tried. One that is deferred is not tried twice. */
  readonly tried = new Set<string>();
  /** The confirmations that have been put to `onApproval`. */
  readonly asked = new Set<string>();
  hasTakenStep = false;
  /** Whoever resumes a run whose model has failed means to try again, once. */
  retriesModel: boolean;
  private offer: { readonly runId: string; readonly tools: Promise<ToolSpec[]> } | undefined;

  constructor(
    readonly operation: Operation,
    readonly journal: Journal,
  ) {
    this.services = operation.services;
    this.signal = operation.options.signal;
    this.halt = operation.halt;
    const { run, parent } = journal.state;
    this.runId = run.id;
    this.retriesModel = run.stopped === 'model_failed' && (run.retryAt === undefined ? !parent : !operation.isWorker);
  }

  get state(): SessionState {
    return this.journal.state;
  }

  /** What this process may do next for the session. */
  nextStep(now: number): Step | undefined {
    const { state } = this;
    const { holder } = this.operation.terms;
    const tree = this.tree();
    const step = nextStep(state, now, this.outlook(now, tree));
    if (step === 'model') return isLeasedToAnother(state, holder, now) ? undefined : step;
    const startsCalls = step === 'proposed' || step === 'approved';
    return startsCalls && isBusyElsewhere(tree, state, holder, now) ? undefined : step;
  }

  outlook(now: number, tree: SessionTree = this.tree()): Outlook {
    return {
      isTreeParked: tree.length > 1 && isParked(tree),
      retriesCall: ({ id, deferred }) => !this.tried.has(id) && (!this.operation.isWorker || deferred!.retryAt <= now),
      retriesModel: this.retriesModel,
    };
  }

  readonly tree = (): SessionTree => this.operation.tree.states();

  refreshTree(): Promise<void> | undefined {
    const { tree } = this.operation;
    return tree.hasChildren ? tree.refresh() : undefined;
  }

  emit(event: RuntimeEvent): void {
    this.operation.emit(event);
  }

  delegate(call: CallState, principal: Principal | undefined, task: Task): Promise<CallDelegated | Outcome> {
    return openChild(this.services, this.operation.tree, call, principal, task);
  }

  async requesterOf(call: CallState): Promise<Requester | undefined> {
    const { lastSeen, vouchedRunId } = this.operation;
    if (call.request) return currentRequester(this.services, call.request.requester, lastSeen);
    if (vouchedRunId === this.state.run.id) return { principal: call.requester, views: [call.requester] };
    return currentRequester(this.services, this.state.parent && !call.started ? lastSeen : call.requester, lastSeen);
  }

  /** The tools to show the model. Worked out once for each of the user's runs: each call is authorised again anyway. */
  offeredTools(): Promise<ToolSpec[]> {
    const { run, sandbox } = this.state;
    const { lastSeen, vouchedRunId, tree } = this.operation;
    const list = async (): Promise<ToolSpec[]> => {
      const current = vouchedRunId === run.id ? { principal: lastSeen } : await refreshed(this.services, lastSeen);
      return current
        ? allowedTools(this.services, current.principal, { agent: run.agent, sandbox: sandbox?.name })
        : [];
    };
    const runId = tree.root.state.run.id;
    if (this.offer?.runId !== runId) this.offer = { runId, tools: list() };
    return this.offer.tools;
  }
}
