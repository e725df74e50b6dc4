import type { Issue } from '@countersign/core';
import { shorten } from '@countersign/core/internal';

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
