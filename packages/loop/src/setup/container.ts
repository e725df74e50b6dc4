import type { Principal, ToolSpec } from '@countersign/core';
import type { RuntimeOptions } from './options.js';

/** Authorising, validating and judging one call: when it is made, when it is decided, and when it is resumed. */
export interface Check {
  readonly callId: string;
  readonly tool: ToolSpec;
  /** The call's requester, also while an approver is being judged. */
  readonly principal: Principal | undefined;
  /** `review` is for an approver who views, edits or decides the call. No handler follows it. */
  readonly purpose: 'call' | 'review';
}

/** A dependency container, such as Nest's. The runtime exists before its tools do, so that it can be injected into them. */
export interface Container {
  /** Gives the options that replace those of the same name. Called on first use, and by `bindTools`. */
  discover(): Pick<RuntimeOptions, 'tools' | 'handlers' | 'sandboxes'>;
  /** Opens a request scope, and calls `next` in it exactly once. */
  aroundCheck<T>(check: Check, next: () => Promise<T>): Promise<T>;
}

/** The key of a `Container` in a runtime's options. */
export const CONTAINER: unique symbol = Symbol.for('countersign.container');
