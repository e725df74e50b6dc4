import type { Limits, Principal, ToolSpec } from '@countersign/core';
import { IN_MEMORY } from './ports/memory-store.js';
import type { Store } from './ports/store.js';
import { servicesOf, type ToolRuntime } from './runtime.js';
import { CONTAINER } from './setup/container.js';
import type { ErrorContext } from './setup/options.js';
import type { SessionState } from './state/session.js';

/** What an adapter may learn of a session that its caller has named. */
export interface SessionFacts {
  readonly id: string;
  readonly principal: Principal | undefined;
  /** Also those that have no row yet, such as a single call that waits. */
  readonly callIds: readonly string[];
  /** Present when the session was made by `runtime.call`. */
  readonly call?: {
    readonly name: string;
    readonly arguments: string;
    readonly agent: string | undefined;
    readonly bindingId: string | undefined;
  };
}

/** All that the other packages may use of a runtime, beyond its public methods. */
export interface Host {
  readonly limits: Limits;
  readonly store: Store;
  /** Whether the runtime's own `policy` may ask or deny beyond what the specs show. */
  readonly hasPolicy: boolean;
  readonly isInMemory: boolean;
  /** A container supplies the tools, and may not have made them yet. */
  readonly hasContainer: boolean;
  /** Hands an exception to `onError`, and gives the id under which a caller may be told of it. */
  report(error: unknown, where?: Omit<ErrorContext, 'errorId'>): string;
  /** Asks the container for its tools again. Throws one error that lists every mistake in the set-up. */
  bindTools(): void;
  /** Every tool, whatever `authorize` says. */
  allSpecs(): ToolSpec[];
  /** An agent's tools by name, whatever `authorize` says. Undefined if there is no such agent. */
  toolsOf(agent: string | undefined): ReadonlyMap<string, { readonly spec: ToolSpec }> | undefined;
  /** Throws `not_found` if there is no such session. */
  describeSession(sessionId: string): Promise<SessionFacts>;
}

export function hostOf(runtime: ToolRuntime): Host {
  const services = servicesOf(runtime);
  return {
    limits: services.limits,
    store: services.store,
    hasPolicy: services.options.policy !== undefined,
    isInMemory: IN_MEMORY in services.store,
    hasContainer: CONTAINER in services.options,
    report: (error, where) => services.report(error, where),
    bindTools: () => void services.bindTools(),
    allSpecs: () =>
      [...new Set([...services.registry.bindings.values()].flatMap((tools) => [...tools.values()]))].map(
        ({ spec }) => spec,
      ),
    toolsOf: (agent) => services.registry.agents.get(agent)?.tools.get(undefined),
    describeSession: async (sessionId) => factsOf((await services.journals.open(sessionId)).state),
  };
}

function factsOf({ id, kind, principal, calls, turn }: SessionState): SessionFacts {
  const call = kind === 'call' ? calls[turn[0]!] : undefined;
  return {
    id,
    principal,
    callIds: Object.keys(calls),
    ...(call && {
      call: { name: call.name, arguments: call.arguments, agent: call.agent, bindingId: call.request?.bindingId },
    }),
  };
}
