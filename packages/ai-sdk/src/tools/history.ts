import { isObject } from '@countersign/core/internal';

/** As much of the AI SDK's `ModelMessage` as is read here. */
export interface HistoryMessage {
  readonly role: string;
  readonly content: unknown;
}

export type Part = Readonly<Record<string, unknown>>;

export function partsOf({ content }: HistoryMessage): Part[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  return Array.isArray(content) ? content.filter(isObject) : [];
}
