import { isObject } from '@countersign/core/internal';
import type { CallResult } from '@countersign/loop';

export type ModelOutput =
  | { type: 'text'; value: string }
  | { type: 'error-text'; value: string }
  | { type: 'json'; value: { status: string; sessionId: string; content: string } };

const OPEN: ReadonlySet<unknown> = new Set(['waiting', 'running', 'unknown']);

/** A call that is still open carries its session's id, so that the history alone is enough to finish it. */
export function modelOutputOf({ status, sessionId, content }: CallResult): ModelOutput {
  if (OPEN.has(status)) return { type: 'json', value: { status, sessionId, content } };
  return { type: status === 'ok' ? 'text' : 'error-text', value: content };
}

export function openSessionIn(output: unknown): string | undefined {
  if (!isObject(output) || output.type !== 'json' || !isObject(output.value)) return undefined;
  const { status, sessionId } = output.value;
  return OPEN.has(status) && typeof sessionId === 'string' ? sessionId : undefined;
}
