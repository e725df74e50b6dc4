export type CallStatus = 'ok' | 'error' | 'denied' | 'waiting' | 'running' | 'unknown';

export type ApprovalStatus = 'pending' | 'approved' | 'rejected' | 'withdrawn' | 'expired';

/** JSON that a store keeps and returns unchanged, NUL characters and lone surrogates included. */
export interface StoredEvent {
  readonly v: number;
  readonly type: string;
  readonly at: number;
}

/** A call's place in listings, which are ordered by `createdAt` and then by the bytes of `callId`. */
export interface CallPosition {
  readonly createdAt: number;
  readonly callId: string;
}

/** One row of the index of calls. Only `status`, `approval` and (once, from empty) `audiences` ever change. */
export interface CallEntry extends CallPosition {
  readonly sessionId: string;
  readonly tenant: string | null;
  readonly tool: string;
  readonly status: CallStatus;
  readonly approval: ApprovalStatus | null;
  /** Opaque ASCII keys for those who may be shown the call's approval. */
  readonly audiences: readonly string[];
}

/** What commits with an append. Times are milliseconds since the epoch. */
export interface SessionIndex {
  readonly at: number;
  /** When a worker should resume the session. It replaces the previous time; null is never. */
  readonly dueAt: number | null;
  /** Nothing waits, runs or is unknown, so the session may be pruned. */
  readonly finished: boolean;
  /** It was made by a call with a key: once it is removed, that key runs again. */
  readonly keyed: boolean;
  /** Rows to insert or replace. */
  readonly calls: readonly CallEntry[];
}

/** Every filter that is present must hold. A list matches any of its members. */
export interface CallQuery {
  readonly audiences?: readonly string[];
  readonly approvals?: readonly ApprovalStatus[];
  readonly statuses?: readonly CallStatus[];
  /** Null matches calls with no tenant. */
  readonly tenant?: string | null;
  readonly tool?: string;
  /** Created at or after. */
  readonly from?: number;
  /** Created before. */
  readonly to?: number;
  readonly order: 'oldest' | 'newest';
  /** Only rows past this one, in that order. */
  readonly after?: CallPosition;
  readonly limit: number;
}

/** Where sessions are kept. A method rejects when the store fails; it never reports a failure as "nothing there". */
export interface Store {
  /** A session's events, leaving out the first `after`. Empty when there is no such session. */
  read(sessionId: string, after: number): Promise<readonly StoredEvent[]>;
  /**
   * If the session has exactly `expectedVersion` events, adds `events` and applies `index`, atomically and durably.
   * Otherwise it changes nothing and gives false. With no events it only applies the index.
   */
  append(
    sessionId: string,
    expectedVersion: number,
    events: readonly StoredEvent[],
    index: SessionIndex,
  ): Promise<boolean>;
  listCalls(query: CallQuery): Promise<readonly CallPosition[]>;
  /** The sessions whose `dueAt` is at or before `now`, earliest first. */
  listDue(now: number, limit: number): Promise<readonly string[]>;
  /** Removes the finished sessions last appended to before the given time, and counts them. */
  prune(before: number): Promise<number>;
  close?(): Promise<void>;
}
