import type { Limits, Principal } from '@countersign/core';
import { DEFAULT_LIMITS } from '@countersign/core/internal';
import { Journal } from '../journal/journal.js';
import { notFound } from '../journal/not-found.js';
import { UnsavedResults } from '../journal/unsaved-results.js';
import { isSessionId, shortId } from '../log/ids.js';
import { createSigner, type Signer } from '../log/signatures.js';
import { IN_MEMORY, memoryStore } from '../ports/memory-store.js';
import type { Store } from '../ports/store.js';
import { inSpan, type SpanPlan } from '../ports/tracer.js';
import { publicEventsOf, type EventListener, type RuntimeEvent } from '../views/public-events.js';
import { runInContext } from './caller-context.js';
import { checkOptions } from './check-options.js';
import { CONTAINER, type Check, type Container } from './container.js';
import type { ErrorContext, RuntimeOptions } from './options.js';
import { createRegistry, type Registry } from './registry.js';

/** What every operation of one runtime shares. */
export class Environment {
  readonly store: Store;
  readonly limits: Limits;
  readonly signer: Signer;
  readonly unsaved = new UnsavedResults();
  /** Told whenever an append of this runtime sets a session's due time. */
  readonly dueListeners = new Set<(sessionId: string, dueAt: number) => void>();
  /** What `close` waits for before it refuses new work, such as a worker that drains. None rejects. */
  readonly beforeClose = new Set<() => Promise<void>>();
  isClosed = false;
  /** Called once new work is refused, and before the work that has begun is awaited. */
  readonly whenClosed = new Set<() => void>();
  private hasWarned = false;
  private bound: Registry | undefined;

  constructor(readonly options: RuntimeOptions & { readonly [CONTAINER]?: Container }) {
    if (!options?.[CONTAINER] || checkOptions(options).length > 0) this.bindTools();
    this.store = options.store ?? memoryStore();
    const limits = Object.entries(options.limits ?? {}).filter(([, value]) => value !== undefined);
    this.limits = { ...DEFAULT_LIMITS, ...Object.fromEntries(limits) };
    this.signer = createSigner(options.secret);
  }

  get registry(): Registry {
    return this.bound ?? this.bindTools();
  }

  /** Throws one error that lists every mistake in the set-up. */
  bindTools(): Registry {
    const discovered = this.options?.[CONTAINER]?.discover();
    return (this.bound = createRegistry(discovered ? { ...this.options, ...discovered } : this.options));
  }

  /** Hands an exception to `onError`, and gives the id under which the model may be told of it. */
  report(error: unknown, where: Omit<ErrorContext, 'errorId'> = {}): string {
    const context = { errorId: `err_${shortId()}`, ...where };
    const toStderr = (): void => console.error('Countersign: %j\n', context, error);
    callSafely(() => (this.options.onError ?? toStderr)(error, context), toStderr);
    return context.errorId;
  }

  around<T>(check: Check, next: () => Promise<T>): Promise<T> {
    const container = this.options[CONTAINER];
    return this.runAs(check.principal, container ? () => container.aroundCheck(check, next) : next);
  }

  /** Runs the application's code in the requester's context. */
  runAs<T>(
    principal: Principal | undefined,
    work: () => Promise<T>,
    onLateFailure?: (cause: unknown) => unknown,
  ): Promise<T> {
    const { context } = this.options;
    return context ? runInContext(context, principal, work, onLateFailure) : work();
  }

  traced<T>(plan: () => SpanPlan<T>, work: () => Promise<T>): Promise<T> {
    return this.options.telemetry ? inSpan(this.options.telemetry, plan(), work) : work();
  }

  emit(event: RuntimeEvent, listener: EventListener | undefined): void {
    for (const take of [this.options.onEvent, listener]) {
      if (take)
        callSafely(
          () => take(event),
          (error) => this.report(error, { sessionId: event.sessionId }),
        );
    }
  }

  /** A journal that has read nothing yet. What it appends is announced to `onEvent` and to `listener`. */
  journal(sessionId: string, listener?: EventListener): Journal {
    return new Journal(this.store, sessionId, (events, state, { dueAt }) => {
      if (dueAt !== null) for (const wake of this.dueListeners) wake(sessionId, dueAt);
      for (const logged of events) {
        if (logged.type === 'approval.requested') this.warnOfMemoryStore();
        if (!listener && !this.options.onEvent) continue;
        for (const event of publicEventsOf(logged, state, this.registry)) this.emit(event, listener);
      }
    });
  }

  /** The journal of a session that exists. */
  async open(sessionId: unknown, listener?: EventListener): Promise<Journal> {
    if (!isSessionId(sessionId)) throw notFound('session', sessionId);
    const journal = this.journal(sessionId, listener);
    await journal.refresh();
    if (journal.state.version === 0) throw notFound('session', sessionId);
    return journal;
  }

  private warnOfMemoryStore(): void {
    if (this.hasWarned || !(IN_MEMORY in this.store) || process.env.NODE_ENV !== 'production') return;
    this.hasWarned = true;
    console.warn(
      'Countersign: a call waits for approval in the memory store, and will be lost when this process ends. ' +
        'Pass store: sqliteStore(path) or postgresStore(url).',
    );
  }
}

function callSafely(callback: () => unknown, onFailure: (error: unknown) => void): void {
  try {
    const result = callback();
    if (result) Promise.resolve(result).catch(onFailure);
  } catch (error) {
    onFailure(error);
  }
}
