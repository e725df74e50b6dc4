import { describe, expect, it } from '@jest/globals';
import { describeIssues } from '../src/call/describe-issues.js';

describe('describeIssues', () => {
  const issues = Array.from({ length: 50 }, (_, i) => ({ path: `f${i}`, message: 'is required' }));

  it('says that the call did not run, and counts what it leaves out', () => {
    const text = describeIssues('refund', issues, 300);
    expect(text).toMatch(/^The call did not run.*refund/);
    expect(text).toContain(`(${50 - text.split('\n- ').length + 1} more not shown)`);
  });

  it('is never longer than asked', () => {
    for (let max = 0; max < 1200; max++) expect(describeIssues('t', issues, max).length).toBeLessThanOrEqual(max);
  });
});
