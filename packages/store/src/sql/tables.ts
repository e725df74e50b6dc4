import { createHash } from 'node:crypto';
import type { ApprovalStatus, CallStatus } from '@countersign/loop';

export interface Tables {
  format: { version: number };
  sessions: { id: string; version: number; due_at: number | null; finished_at: number | null };
  events: { session_id: string; seq: number; body: string };
  calls: {
    call_id: string;
    session_id: string;
    created_at: number;
    tenant: string;
    tool: string;
    status: CallStatus;
    approval: ApprovalStatus | null;
  };
  /** Repeats a call's approval and position, so that one index holds each audience's list in order. */
  audiences: { call_id: string; audience: string; approval: ApprovalStatus | null; created_at: number };
}

const MAX_KEY_CHARS = 200;

/**
 * Text as it is indexed. JSON escapes the NUL characters and lone surrogates that the drivers would refuse or replace.
 * Long text is hashed, because a model may name any tool and PostgreSQL limits the size of an index entry.
 */
export function keyOf(text: string | null): string {
  const json = JSON.stringify(text);
  return json.length <= MAX_KEY_CHARS ? json : `#${createHash('sha256').update(json).digest('hex')}`;
}

export function chunksOf<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
