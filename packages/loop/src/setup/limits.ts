import type { Limits } from '@countersign/core';
import { DEFAULT_LIMITS } from '@countersign/core/internal';

export interface RuntimeLimits extends Limits {
  readonly checkTimeoutMs: number;
  readonly leaseMs: number;
}

/** Under this, a lease's renewals would outnumber the session's own appends. */
const MIN_DERIVED_MS = 1000;

export function limitsOf(given: Partial<Limits> = {}): RuntimeLimits {
  const chosen = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  const derivedMs = Math.max(given.timeoutMs ?? DEFAULT_LIMITS.timeoutMs, MIN_DERIVED_MS);
  return { ...DEFAULT_LIMITS, checkTimeoutMs: derivedMs, leaseMs: derivedMs, ...chosen };
}
