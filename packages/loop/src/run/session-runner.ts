import type { Principal, ToolSpec } from '@countersign/core';
import type { CallSite, Requester, Task } from '../call/call-site.js';
import { allowedTools } from '../call/offered-tools.js';
import { openChild } from '../delegation/open-child.js';
import type { Journal } from '../journal/journal.js';
import type { CallDelegated, Outcome } from '../log/log-event.js';
import type { Deadlines } from '../ports/deadlines.js';
import type { Services } from '../setup/services.js';
import type { CallState } from '../state/call.js';
import { nextStep, type Outlook, type Step } from '../state/next-step.js';
import { isLeasedToAnother, type SessionState } from '../state/session.js';
import { isBusyElsewhere, isParked, type SessionTree } from '../state/tree.js';
import type { RuntimeEvent } from '../views/public-events.js';
import type { Operation } from './operation.js';
import { currentRequester, refreshed } from './requester.js';

interface ModelAbort {
  readonly controller: AbortController;
  /** Aborts with the controller, and when the operation halts. */
  readonly signal: AbortSignal;
}

/** One session's part in an operation. All that it knows of its principal, parking and budget comes from the tree. */
export class SessionRunner implements CallSite {
  readonly services: Services;
  readonly deadlines: Deadlines;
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
  private abort: ModelAbort | undefined;
  private offer: { readonly runId: string; readonly tools: ToolSpec[] } | undefined;

  constructor(
    readonly operation: Operation,
    readonly journal: Journal,
  ) {
    this.services = operation.services;
    this.deadlines = operation.deadlines;
    this.signal = operation.options.signal;
    this.halt = operation.halt;
    const { run, parent } = journal.state;
    this.runId = run.id;
    // Where a retry is scheduled, a worker keeps to its time. Where none is, a child's failure has become its answer.
    const mayTryNow = run.retryAt === undefined ? !parent : !operation.isWorker;
    this.retriesModel = run.stopped === 'model_failed' && mayTryNow;
  }

  get state(): SessionState {
    return this.journal.state;
  }

  /** For a model request. It serves all of them until one times out, because a signal is slow to make. */
  get modelAbort(): ModelAbort {
    if (this.abort && !this.abort.controller.signal.aborted) return this.abort;
    const controller = new AbortController();
    const signal = this.halt ? AbortSignal.any([this.halt, controller.signal]) : controller.signal;
    return (this.abort = { controller, signal });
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

  /** The tools to show the model, if they are known for the user's latest run. Each call is authorised again anyway. */
  get knownTools(): ToolSpec[] | undefined {
    return this.offer?.runId === this.operation.tree.root.state.run.id ? this.offer.tools : undefined;
  }

  async listTools(): Promise<ToolSpec[]> {
    const { run, sandbox } = this.state;
    const { lastSeen, vouchedRunId, tree } = this.operation;
    const runId = tree.root.state.run.id;
    const current = vouchedRunId === run.id ? { principal: lastSeen } : await refreshed(this.services, lastSeen);
    const scope = { agent: run.agent, sandbox: sandbox?.name };
    this.offer = { runId, tools: current ? await allowedTools(this.services, current.principal, scope) : [] };
    return this.offer.tools;
  }
}
