import { CountersignError } from '@countersign/core';
import { checkOptions, is, parseDuration, type OptionRules } from '@countersign/core/internal';
import type { CallEntry, CallPosition, CallQuery, SessionIndex, Store, StoredEvent } from './store.js';

export interface MemoryStoreOptions {
  /** Default 10,000. */
  readonly maxSessions?: number;
  /** How long a finished call's `key` is sure to be remembered. Default `'1d'`. */
  readonly keyRetention?: string | number;
}

interface Entry {
  readonly events: StoredEvent[];
  readonly calls: Map<string, CallEntry>;
}

const RULES: OptionRules<MemoryStoreOptions> = { maxSessions: is.wholeNumber(1), keyRetention: is.anything };

export const IN_MEMORY: unique symbol = Symbol.for('countersign.inMemory');

/** Keeps sessions in this process. When full it evicts the oldest finished session, and throws if there is none. */
export function memoryStore(options: MemoryStoreOptions = {}): Store {
  checkOptions('memoryStore', options, RULES, { warnUnlessNear: [] });
  const { maxSessions = 10_000, keyRetention = '1d' } = options;
  return new MemoryStore(maxSessions, parseDuration(keyRetention, 'memoryStore: keyRetention'));
}

class MemoryStore implements Store {
  readonly [IN_MEMORY] = true;
  private readonly sessions = new Map<string, Entry>();
  private readonly due = new Map<string, number>();
  // Finished sessions and their times, oldest first. Keyed ones are apart, so that eviction never scans past them.
  private readonly finished = new Map<string, number>();
  private readonly finishedKeyed = new Map<string, number>();

  constructor(
    private readonly maxSessions: number,
    private readonly keyRetentionMs: number,
  ) {}

  async read(sessionId: string, after: number): Promise<StoredEvent[]> {
    return this.sessions.get(sessionId)?.events.slice(after) ?? [];
  }

  async append(id: string, expected: number, events: readonly StoredEvent[], index: SessionIndex): Promise<boolean> {
    const existing = this.sessions.get(id);
    if ((existing?.events.length ?? 0) !== expected) return false;
    const entry = existing ?? this.create(id, index.at);
    for (const event of events) entry.events.push(event);
    for (const call of index.calls) entry.calls.set(call.callId, call);
    if (index.dueAt === null) this.due.delete(id);
    else this.due.set(id, index.dueAt);
    const finished = index.keyed ? this.finishedKeyed : this.finished;
    finished.delete(id);
    if (index.finished) finished.set(id, index.at);
    return true;
  }

  async listCalls(query: CallQuery): Promise<CallPosition[]> {
    const direction = query.order === 'oldest' ? 1 : -1;
    return [...this.sessions.values()]
      .flatMap(({ calls }) => [...calls.values()])
      .filter((call) => matches(call, query) && (!query.after || direction * compare(call, query.after) > 0))
      .sort((a, b) => direction * compare(a, b))
      .slice(0, query.limit)
      .map(({ createdAt, callId }) => ({ createdAt, callId }));
  }

  async listDue(now: number, limit: number): Promise<string[]> {
    const due = [...this.due].filter(([, at]) => at <= now).sort((a, b) => a[1] - b[1]);
    return due.slice(0, limit).map(([id]) => id);
  }

  async prune(before: number): Promise<number> {
    const old = [...this.finished, ...this.finishedKeyed].filter(([, at]) => at < before);
    for (const [id] of old) this.remove(id);
    return old.length;
  }

  private create(id: string, now: number): Entry {
    if (this.sessions.size >= this.maxSessions) this.remove(this.evictable(now));
    const entry = { events: [], calls: new Map() };
    this.sessions.set(id, entry);
    return entry;
  }

  private evictable(now: number): string {
    const [plain] = this.finished;
    const [keyed] = this.finishedKeyed;
    const isReleased = keyed && keyed[1] + this.keyRetentionMs <= now;
    const oldest = isReleased && (!plain || keyed[1] < plain[1]) ? keyed : plain;
    if (oldest) return oldest[0];
    throw new CountersignError(
      'store_full',
      `The memory store is full: each of its ${this.maxSessions} sessions is unfinished or holds a recent key. ` +
        'Use a database store, or raise memoryStore({ maxSessions }).',
    );
  }

  private remove(id: string): void {
    this.sessions.delete(id);
    this.finished.delete(id);
    this.finishedKeyed.delete(id);
  }
}

function compare(a: CallPosition, b: CallPosition): number {
  return a.createdAt - b.createdAt || Number(a.callId > b.callId) - Number(a.callId < b.callId);
}

function matches(call: CallEntry, { audiences, approvals, statuses, tenant, tool, from, to }: CallQuery): boolean {
  return (
    (!audiences || call.audiences.some((audience) => audiences.includes(audience))) &&
    (!approvals || (call.approval !== null && approvals.includes(call.approval))) &&
    (!statuses || statuses.includes(call.status)) &&
    (tenant === undefined || call.tenant === tenant) &&
    (tool === undefined || call.tool === tool) &&
    call.createdAt >= (from ?? -Infinity) &&
    call.createdAt < (to ?? Infinity)
  );
}
