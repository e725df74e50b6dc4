import type { Issue } from './types.js';

/** Issues on one line, for an error that a developer or an approver reads: `qty must be at least 1; sku is required`. */
export function joinIssues(issues: readonly Issue[]): string {
  return issues.map(({ path, message }) => `${path} ${message}`.trim()).join('; ');
}
