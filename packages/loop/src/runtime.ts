import type { Session, ToolSpec } from '@countersign/core';
import { createApprovals, type Approvals } from './approvals/approvals.js';
import { settle, type Settlement } from './approvals/settle.js';
import { createAudit, type Audit } from './audit/audit.js';
import { offeredTools } from './call/offered-tools.js';
import { sessionViewOf } from './call/session-view.js';
import { requireBackend } from './call/workspace.js';
import type { Journal } from './journal/journal.js';
import { notFound } from './journal/not-found.js';
import { optionalPrincipal, sameIdentity, viewerOf, type Caller } from './log/principal.js';
import { advance } from './run/advance.js';
import { runResultOf } from './run/result-of-run.js';
import { streamOf, type RunStream } from './run/run-stream.js';
import { SessionRunner, type OperationOptions } from './run/session-runner.js';
import { startCall, startRun, type CallOptions, type RunOptions } from './run/start.js';
import type { RuntimeOptions } from './setup/options.js';
import { requireAgent } from './setup/registry.js';
import { createServices, type Services } from './setup/services.js';
import { callResultOf, type CallResult } from './views/call-result.js';
import type { EventListener } from './views/public-events.js';
import type { RunResult } from './views/run-result.js';
import { runSpan } from './views/spans.js';

export interface ResumeOptions extends OperationOptions {
  /** Whoever asks, where that is not the server itself. Another's session is not found. */
  readonly for?: Caller;
}

const SERVICES: unique symbol = Symbol.for('countersign.services');

/** Made by `createRuntime`. A class, so that it can be injected. */
export class ToolRuntime {
  readonly approvals: Approvals;
  readonly audit: Audit;
  readonly #services: Services;
  #closing: Promise<void> | undefined;

  constructor(options: RuntimeOptions = {}) {
    this.#services = createServices(options);
    this.approvals = createApprovals(this.#services);
    this.audit = createAudit(this.#services);
    Object.defineProperty(this, SERVICES, { value: this.#services });
  }

  /** The specs that this caller may use. */
  async tools(
    options: { readonly principal?: Caller; readonly agent?: string; readonly sandbox?: string } = {},
  ): Promise<ToolSpec[]> {
    requireAgent(this.#services.registry, options.agent);
    const { principal, agent, sandbox } = options;
    if (sandbox !== undefined) requireBackend(this.#services, sandbox);
    return offeredTools(this.#services, optionalPrincipal(principal, 'principal'), { agent, sandbox });
  }

  /** Makes one call, with no model. */
  call(options: CallOptions): Promise<CallResult> {
    return this.#services.lifecycle.track(async () => {
      const runner = await startCall(this.#services, options);
      await advance(runner);
      return runner.children.size > 0
        ? runResultOf(runner).calls[0]!
        : callResultOf(runner.state.calls[runner.state.turn[0]!]!);
    });
  }

  /** Gives the model a message, and goes on until it has answered or a call waits. */
  run(options: RunOptions): Promise<RunResult> {
    return this.#services.lifecycle.track(async () => finish(await startRun(this.#services, options)));
  }

  /** `run`, with its events as they happen. */
  stream(options: RunOptions): RunStream {
    return streamOf((toReader, abandoned) => {
      const onEvent: EventListener = (event) => (toReader(event), options.onEvent?.(event));
      return this.#services.lifecycle.track(async () =>
        finish(await startRun(this.#services, { ...options, onEvent }, { abandoned })),
      );
    });
  }

  /** Stores the message and leaves the run to a worker, or to `resume`. */
  enqueue(options: Omit<RunOptions, keyof OperationOptions>): Promise<{ readonly sessionId: string }> {
    return this.#services.lifecycle.track(async () => ({
      sessionId: (await startRun(this.#services, options, { handOver: true })).state.id,
    }));
  }

  /**
   * Carries a session on from wherever its log stands. Safe at any time, from any number of processes. For a child
   * session it goes on to the parent, and gives the result of the session that the user is in.
   */
  resume(sessionId: string, options: ResumeOptions = {}): Promise<RunResult> {
    return this.#services.lifecycle.track(async () => {
      let runner = new SessionRunner(this.#services, await this.#open(sessionId, options), options);
      while (runner.state.parent) {
        const child = runner;
        const { sessionId: parentId, callId } = child.state.parent!;
        await advance(child);
        runner = new SessionRunner(
          this.#services,
          await this.#services.journals.open(parentId, options.onEvent),
          options,
        );
        runner.children.set(callId, child);
      }
      return finish(runner);
    });
  }

  async session(sessionId: string, options: Pick<ResumeOptions, 'for'> = {}): Promise<Session> {
    return sessionViewOf(this.#services, (await this.#open(sessionId, options)).state);
  }

  /** Ends an `unknown` call with what an operator found. */
  settle(callId: string, settlement: Settlement): Promise<CallResult> {
    return this.#services.lifecycle.track(() => settle(this.#services, callId, settlement));
  }

  /** Takes no new work, waits for what has begun, and closes the store. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    const { lifecycle, unsaved, store, report, clock, limits } = this.#services;
    await lifecycle.close(clock, limits.closeTimeoutMs);
    await unsaved.close().catch((error: unknown) => report(error));
    await store.close?.();
  }

  async #open(sessionId: string, options: ResumeOptions): Promise<Journal> {
    const viewer = viewerOf(options);
    const journal = await this.#services.journals.open(sessionId, options.onEvent);
    if (viewer && !sameIdentity(viewer, journal.state.principal)) throw notFound('session', sessionId);
    return journal;
  }
}

async function finish(runner: SessionRunner): Promise<RunResult> {
  const { services, state } = runner;
  const carryOn = (): Promise<RunResult> => advance(runner).then(() => runResultOf(runner));
  const result = await (state.kind === 'run'
    ? services.traced(() => runSpan(state.id, state.run.agent), carryOn)
    : carryOn());
  const { sessionId, status, reason, text, usage } = result;
  runner.emit({ type: 'run.finished', sessionId, status, ...(reason && { reason }), text, usage });
  return result;
}

/** Binds the tools to their handlers. Throws one error that lists every mistake in the set-up. */
export function createRuntime(options: RuntimeOptions = {}): ToolRuntime {
  return new ToolRuntime(options);
}

export function servicesOf(runtime: ToolRuntime): Services {
  const services = (runtime as unknown as { [SERVICES]?: Services } | undefined)?.[SERVICES];
  if (!services) throw new TypeError('Expected a runtime, as made by createRuntime().');
  return services;
}
