// A route that takes one input may be called without its path parameters, which no HTTP request can do. That is safe
// only while nothing reads them: a guard such as `!params.shopId || isMember(params.shopId)` would let anyone pass.
import type { StandardIssue } from '@countersign/core/internal';
import type { ToolRequest } from '../tool-request.js';

interface Missing {
  readonly read: Set<string>;
  isChecked: boolean;
}

const missingIn = new WeakMap<ToolRequest, Missing>();

/** `onLateRead` is for a read after the guards. To throw then could make a handler that has acted look as if it had not. */
export function watchMissingParameters(
  request: ToolRequest,
  keys: readonly string[],
  onLateRead: (key: string) => void,
): void {
  const missing: Missing = { read: new Set(), isChecked: false };
  missingIn.set(request, missing);
  for (const key of keys) {
    Object.defineProperty(request.params, key, {
      configurable: true,
      // So that `{ ...params }` is a read too.
      enumerable: true,
      get(): undefined {
        if (missing.isChecked) onLateRead(key);
        else missing.read.add(key);
      },
      set(this: object, value: unknown): void {
        Object.defineProperty(this, key, { value, writable: true });
      },
    });
  }
}

/** For those that a guard has read. Call it once the guards have answered. */
export function missingParameterIssues(request: ToolRequest): StandardIssue[] {
  const missing = missingIn.get(request);
  if (!missing) return [];
  missing.isChecked = true;
  return Array.from(missing.read, (key) => ({
    path: [key],
    message: 'is required, because a guard reads it from the path',
  }));
}
