import { expect, it } from '@jest/globals';
import { workspaceTools } from '@countersign/sandbox';

it('refuses a misspelt approval, which would let commands run unasked', () => {
  expect(() => workspaceTools({ aproval: 'always' } as never)).toThrow(/Did you mean "approval"/);
});
