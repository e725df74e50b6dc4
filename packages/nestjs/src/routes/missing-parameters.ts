// A route that takes one input may be called without its path parameters, which no HTTP request can do. That is safe
// only while nothing reads them: a guard such as `!params.shopId || isMember(params.shopId)` would let anyone pass.
import { ToolError } from '@countersign/core';
import type { StandardIssue } from '@countersign/core/internal';
import type { ToolRequest } from '../tool-request.js';

interface Missing {
  readonly read: Set<string>;
  isChecked: boolean;
}

const MESSAGE = 'is required, because the application reads it from the path';

const missingIn = new WeakMap<ToolRequest, Missing>();

export function watchMissingParameters(request: ToolRequest, keys: readonly string[]): void {
  const missing: Missing = { read: new Set(), isChecked: false };
  missingIn.set(request, missing);
  for (const key of keys) {
    Object.defineProperty(request.params, key, {
      configurable: true,
      get(): undefined {
        if (missing.isChecked) throw new ToolError(`${key} ${MESSAGE}.`);
        missing.read.add(key);
      },
      set(this: object, value: unknown): void {
        Object.defineProperty(this, key, { value, enumerable: true, writable: true });
      },
    });
  }
}

/** For those that a guard has read. */
export function parametersReadIssues(request: ToolRequest): StandardIssue[] {
  return Array.from(missingIn.get(request)?.read ?? [], (key) => ({ path: [key], message: MESSAGE }));
}

/** The same. From now on, to read one throws. */
export function missingParameterIssues(request: ToolRequest): StandardIssue[] {
  const missing = missingIn.get(request);
  if (missing) missing.isChecked = true;
  return parametersReadIssues(request);
}
