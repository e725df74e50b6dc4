export interface Limits {
  /** UTF-8 size of one call's arguments. */
  readonly argumentBytes: number;
  /** Levels of nesting in the arguments. */
  readonly argumentDepth: number;
  /** Keys in any one object of the arguments. */
  readonly argumentKeys: number;
  /** Characters of a result that the model is shown. */
  readonly resultChars: number;
  /** Characters of an error that the model is shown. */
  readonly errorChars: number;
  /** Time for one call, unless its tool sets `timeoutMs`. */
  readonly timeoutMs: number;
  /** Model requests in one run, unless the run sets `maxSteps`. */
  readonly maxSteps: number;
  /** Starts of one `idempotent` or `readOnly` call whose process keeps dying. */
  readonly maxAttempts: number;
}

export const DEFAULT_LIMITS: Limits = Object.freeze({
  argumentBytes: 1024 * 1024,
  argumentDepth: 64,
  argumentKeys: 10_000,
  resultChars: 50_000,
  errorChars: 2000,
  timeoutMs: 60_000,
  maxSteps: 20,
  maxAttempts: 3,
});

/** Node fires a longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;
