import type { ToolSpec } from '@countersign/core';
import type { ToolRuntime } from '@countersign/loop';
import { environmentOf } from '@countersign/loop/internal';

interface Inspection {
  /** Every tool, whatever `authorize` says. */
  readonly specs: readonly ToolSpec[];
  readonly isInMemory: boolean;
  /** Whether the runtime's own `policy` may ask or deny beyond what the specs show. */
  readonly hasPolicy: boolean;
  /** Also those that have no row yet, such as a single call that waits. */
  callIdsOf(sessionId: string): Promise<string[]>;
}

/** What the runtime's public methods do not tell. */
export function inspectRuntime(runtime: ToolRuntime): Inspection {
  const env = environmentOf(runtime);
  const { registry, store, options } = env;
  return {
    specs: [...new Set([...registry.bindings.values()].flatMap((tools) => [...tools.values()]))].map(
      ({ spec }) => spec,
    ),
    isInMemory: Symbol.for('countersign.inMemory') in store,
    hasPolicy: options.policy !== undefined,
    callIdsOf: async (sessionId) => [...(await env.open(sessionId)).state.calls.keys()],
  };
}
