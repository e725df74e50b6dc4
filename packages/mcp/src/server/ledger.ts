import { createHash, randomUUID } from 'node:crypto';
import { canonicalJson } from '@countersign/core/internal';
import type { Store, StoredEvent } from '@countersign/loop';
import { tenantOf } from '@countersign/loop/internal';
import type { Visit } from './service.js';

/** The call that a repeat means now. */
interface Entry {
  /** For `runtime.call`. Random, so that a ledger which was pruned never leads back to a finished call. */
  readonly key: string;
  /** Set once the call waits, or has been delegated. */
  readonly sessionId?: string;
  /** The request that the call waits for, which may be in a child session. */
  readonly ticket?: string;
  /** Set once the caller has been asked to confirm. Their answer must bring it back. */
  readonly challenge?: string;
}

interface Row extends StoredEvent {
  readonly entry: Entry;
}

/** An entry of format 1 has only its ticket, which begins with the session's id. */
const isOf = (entry: Entry | undefined, sessionId: string): entry is Entry =>
  entry?.sessionId === sessionId || entry?.ticket?.startsWith(`${sessionId}.`) === true;

const MAX_REMEMBERED = 1000;

/** How long each recent ledger was, so that a call which is made often does not read all of its past. */
const lengths = new WeakMap<Store, Map<string, number>>();

/**
 * MCP has no idempotency key, so this stands in for one: a log for each principal, tool and arguments, whose last
 * entry names the current call. It is in the runtime's store, where every replica agrees on it.
 */
export class Ledger {
  private readonly id: string;
  /** As last read or written. */
  private latest: Entry | undefined;
  private readonly store: Store;

  constructor({ host, principal, agent }: Visit, name: string, argumentsJson: string) {
    const who = principal ? [tenantOf(principal) ?? null, String(principal.id)] : null;
    const call = canonicalJson([who, agent ?? null, name, JSON.parse(argumentsJson)]);
    // No run can take an id that begins with "key_".
    this.id = `key_mcp_${createHash('sha256').update(call).digest('hex')}`;
    this.store = host.store;
  }

  async peek(): Promise<Entry | undefined> {
    return (await this.read()).entry;
  }

  async current(): Promise<Entry> {
    return (await this.update((entry) => entry ?? { key: randomUUID() }))!;
  }

  /** Whether the ledger led to this session when it was last read. */
  leadsTo(sessionId: string): boolean {
    return isOf(this.latest, sessionId);
  }

  /** The latest ticket that was given out for this session. */
  ticketOf(sessionId: string): string | undefined {
    return isOf(this.latest, sessionId) ? this.latest.ticket : undefined;
  }

  /** Notes the session that the call under `key` has made. */
  async hold(key: string, sessionId: string): Promise<void> {
    await this.update((entry) => (entry?.key === key && !isOf(entry, sessionId) ? { key, sessionId } : entry));
  }

  /** Makes repeats lead to a call that was made without a key, unless they lead to another already. */
  async adopt(sessionId: string): Promise<void> {
    await this.update((entry) => ((entry?.sessionId ?? entry?.ticket) ? entry : { key: randomUUID(), sessionId }));
  }

  /** Notes what the session waits for now. */
  async noteTicket(sessionId: string, ticket: string): Promise<void> {
    await this.update((entry) =>
      isOf(entry, sessionId) && entry.ticket !== ticket ? { key: entry.key, sessionId, ticket } : entry,
    );
  }

  /** The challenge for a ticket, unless the ledger has moved on from it. */
  async challenge(ticket: string): Promise<string | undefined> {
    const latest = await this.update((entry) =>
      entry?.ticket === ticket && !entry.challenge ? { ...entry, challenge: randomUUID() } : entry,
    );
    return latest?.ticket === ticket ? latest.challenge : undefined;
  }

  /** Makes the next repeat a new call, unless another request has done so already. */
  async release(call: { readonly key: string } | { readonly sessionId: string }): Promise<void> {
    const isDone = (entry: Entry | undefined): boolean =>
      'key' in call ? entry?.key === call.key : isOf(entry, call.sessionId);
    await this.update((entry) => (isDone(entry) ? { key: randomUUID() } : entry));
  }

  private async update(change: (entry: Entry | undefined) => Entry | undefined): Promise<Entry | undefined> {
    for (;;) {
      const { entry: before, length } = await this.read();
      const entry = change(before);
      if (!entry || entry === before) return before;
      const row: Row = { v: 1, type: 'mcp.entry', at: Date.now(), entry };
      // While a call is open, the ledger is unfinished, which keeps it from being pruned.
      const index = { at: row.at, dueAt: null, finished: !entry.ticket && !entry.sessionId, keyed: false, calls: [] };
      if (await this.store.append(this.id, length, [row], index)) return (this.latest = entry);
    }
  }

  private async read(): Promise<{ entry: Entry | undefined; length: number }> {
    const known = lengths.get(this.store) ?? new Map<string, number>();
    lengths.set(this.store, known);
    const skipped = (known.get(this.id) ?? 1) - 1;
    const rows = (await this.store.read(this.id, skipped)) as readonly Row[];
    known.delete(this.id);
    this.latest = rows.at(-1)?.entry;
    if (rows.length === 0) return skipped > 0 ? this.read() : { entry: undefined, length: 0 };
    if (known.size >= MAX_REMEMBERED) known.delete(known.keys().next().value!);
    known.set(this.id, skipped + rows.length);
    return { entry: rows.at(-1)!.entry, length: skipped + rows.length };
  }
}
