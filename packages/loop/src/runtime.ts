import { CountersignError, type Session, type ToolSpec } from '@countersign/core';
import { createApprovals, type Approvals } from './approvals/approvals.js';
import { settle, type Settlement } from './approvals/settle.js';
import { createAudit, type Audit } from './audit/audit.js';
import { offeredTools } from './call/authorize.js';
import { sessionViewOf } from './call/session-view.js';
import type { Journal } from './journal/journal.js';
import { notFound } from './journal/not-found.js';
import { optionalPrincipal, sameIdentity, viewerOf, type Caller } from './log/principal.js';
import { advance } from './run/advance.js';
import { Drive, type DriveOptions } from './run/drive.js';
import { runResultOf, type RunResult } from './run/run-result.js';
import { streamOf, type RunStream } from './run/run-stream.js';
import { requireBackend } from './run/sandbox.js';
import { startCall, startRun, type CallOptions, type RunOptions } from './run/start.js';
import { Environment } from './setup/environment.js';
import type { RuntimeOptions } from './setup/options.js';
import { requireAgent } from './setup/registry.js';
import { callResultOf, type CallResult } from './views/call-result.js';
import type { EventListener } from './views/public-events.js';
import { runSpan } from './views/spans.js';

export interface ResumeOptions extends DriveOptions {
  /** Whoever asks, where that is not the server itself. Another's session is not found. */
  readonly for?: Caller;
}

const ENVIRONMENT: unique symbol = Symbol.for('countersign.environment');

/** Made by `createRuntime`. A class, so that it can be injected. */
export class ToolRuntime {
  readonly approvals: Approvals;
  readonly audit: Audit;
  readonly #env: Environment;
  readonly #busy = new Set<Promise<unknown>>();
  #closing: Promise<void> | undefined;

  constructor(options: RuntimeOptions = {}) {
    this.#env = new Environment(options);
    this.approvals = createApprovals(this.#env);
    this.audit = createAudit(this.#env);
    Object.defineProperty(this, ENVIRONMENT, { value: this.#env });
  }

  /** The specs that this caller may use. */
  async tools(
    options: { readonly principal?: Caller; readonly agent?: string; readonly sandbox?: string } = {},
  ): Promise<ToolSpec[]> {
    requireAgent(this.#env.registry, options.agent);
    const { principal, agent, sandbox } = options;
    if (sandbox !== undefined) requireBackend(this.#env, sandbox);
    return offeredTools(this.#env, optionalPrincipal(principal, 'principal'), { agent, sandbox });
  }

  /** Makes one call, with no model. */
  call(options: CallOptions): Promise<CallResult> {
    return this.#track(async () => {
      const drive = await startCall(this.#env, options);
      await advance(drive);
      return drive.children.size > 0 ? runResultOf(drive).calls[0]! : callResultOf(drive.state.turn[0]!);
    });
  }

  /** Gives the model a message, and goes on until it has answered or a call waits. */
  run(options: RunOptions): Promise<RunResult> {
    return this.#track(async () => finish(await startRun(this.#env, options)));
  }

  /** `run`, with its events as they happen. */
  stream(options: RunOptions): RunStream {
    return streamOf((toReader, abandoned) => {
      const onEvent: EventListener = (event) => (toReader(event), options.onEvent?.(event));
      return this.#track(async () => finish(await startRun(this.#env, { ...options, onEvent }, { abandoned })));
    });
  }

  /** Stores the message and leaves the run to a worker, or to `resume`. */
  enqueue(options: Omit<RunOptions, keyof DriveOptions>): Promise<{ readonly sessionId: string }> {
    return this.#track(async () => ({ sessionId: (await startRun(this.#env, options, { handOver: true })).state.id }));
  }

  /**
   * Carries a session on from wherever its log stands. Safe at any time, from any number of processes. For a child
   * session it goes on to the parent, and gives the result of the session that the user is in.
   */
  resume(sessionId: string, options: ResumeOptions = {}): Promise<RunResult> {
    return this.#track(async () => {
      let drive = new Drive(this.#env, await this.#open(sessionId, options), options);
      while (drive.state.parent) {
        const child = drive;
        const { sessionId: parentId, callId } = child.state.parent!;
        await advance(child);
        drive = new Drive(this.#env, await this.#env.open(parentId, options.onEvent), options);
        drive.children.set(callId, child);
      }
      return finish(drive);
    });
  }

  async session(sessionId: string, options: Pick<ResumeOptions, 'for'> = {}): Promise<Session> {
    return sessionViewOf(this.#env, (await this.#open(sessionId, options)).state);
  }

  /** Ends an `unknown` call with what an operator found. */
  settle(callId: string, settlement: Settlement): Promise<CallResult> {
    return this.#track(() => settle(this.#env, callId, settlement));
  }

  /** Takes no new work, waits for what has begun, and closes the store. */
  close(): Promise<void> {
    return (this.#closing ??= (async (): Promise<void> => {
      const { beforeClose } = this.#env;
      while (beforeClose.size > 0)
        await Promise.all(Array.from(beforeClose, (drain) => (beforeClose.delete(drain), drain())));
      this.#env.isClosed = true;
      for (const notify of this.#env.whenClosed) notify();
      await Promise.allSettled(this.#busy);
      await this.#env.unsaved.close().catch((error: unknown) => this.#env.report(error));
      await this.#env.store.close?.();
    })());
  }

  async #open(sessionId: string, options: ResumeOptions): Promise<Journal> {
    const viewer = viewerOf(options);
    const journal = await this.#env.open(sessionId, options.onEvent);
    if (viewer && !sameIdentity(viewer, journal.state.principal)) throw notFound('session', sessionId);
    return journal;
  }

  async #track<T>(work: () => Promise<T>): Promise<T> {
    if (this.#env.isClosed) throw new CountersignError('closed', 'This runtime is closed.');
    const result = work();
    this.#busy.add(result);
    try {
      return await result;
    } finally {
      this.#busy.delete(result);
    }
  }
}

async function finish(drive: Drive): Promise<RunResult> {
  const { env, state } = drive;
  const carryOn = (): Promise<RunResult> => advance(drive).then(() => runResultOf(drive));
  const result = await (state.kind === 'run'
    ? env.traced(() => runSpan(state.id, state.run.agent), carryOn)
    : carryOn());
  const { sessionId, status, reason, text, usage } = result;
  drive.emit({ type: 'run.finished', sessionId, status, ...(reason && { reason }), text, usage });
  return result;
}

/** Binds the tools to their handlers. Throws one error that lists every mistake in the set-up. */
export function createRuntime(options: RuntimeOptions = {}): ToolRuntime {
  return new ToolRuntime(options);
}

export function environmentOf(runtime: ToolRuntime): Environment {
  const env = (runtime as unknown as { [ENVIRONMENT]?: Environment } | undefined)?.[ENVIRONMENT];
  if (!env) throw new TypeError('Expected a runtime, as made by createRuntime().');
  return env;
}
