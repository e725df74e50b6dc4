import { shorten } from '../shorten.js';
import type { Issue } from './types.js';

/** The error that the model reads. */
export function describeIssues(toolName: string, issues: readonly Issue[], maxChars: number): string {
  const head = `The call did not run. Fix these arguments and call ${shorten(toolName, 128)} again:`;
  const rest = (shown: number): string => (shown < issues.length ? `\n(${issues.length - shown} more not shown)` : '');
  const lines = issues.map(({ path, message }) => `\n- ${path || 'arguments'}: ${message}`);
  const whole = head + lines.join('');
  if (whole.length <= maxChars) return whole;

  let text = head;
  let shown = 0;
  for (const line of lines) {
    const room = maxChars - text.length - rest(shown + 1).length;
    // Part of the first issue helps more than none of it.
    if (line.length > room && (shown > 0 || room < 16)) break;
    text += shorten(line, room);
    shown++;
  }
  return shorten((shown > 0 ? text : 'The call did not run.') + rest(shown), maxChars);
}

/** Issues on one line, for an error that a developer or an approver reads: `qty must be at least 1; sku is required`. */
export function joinIssues(issues: readonly Issue[]): string {
  return issues.map(({ path, message }) => `${path} ${message}`.trim()).join('; ');
}
