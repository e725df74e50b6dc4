import type { Principal, ToolSpec } from '@countersign/core';

/** A stretch of work in which the application's own code runs. */
export type Work = {
  /** Authorising, validating and judging one call: when it is made, when it is decided, and when it is resumed. */
  readonly kind: 'check';
  readonly callId: string;
  readonly tool: ToolSpec;
  /** The call's requester, also while an approver is being judged. */
  readonly principal: Principal | undefined;
};

/** Sets up a context, such as a request scope or a span, and calls `next` in it exactly once. */
export type Wrapper = <T>(work: Work, next: () => Promise<T>) => Promise<T>;

export function wrap<T>(wrappers: readonly Wrapper[], work: Work, next: () => Promise<T>): Promise<T> {
  return wrappers.reduceRight((inner, wrapper) => () => wrapper(work, inner), next)();
}
