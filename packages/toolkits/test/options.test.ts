import { afterEach, expect, it, jest } from '@jest/globals';
import { agentTools, planTools, referenceTools } from '@countersign/toolkits';

afterEach(() => void jest.restoreAllMocks());

it.each([planTools, referenceTools])('%p warns once of an unknown option, and still works', (toolkit) => {
  const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
  for (let time = 0; time < 2; time++) toolkit({ colour: 'red' } as never);
  expect(warn.mock.calls).toEqual([[expect.stringContaining('no option "colour"'), 'CountersignWarning']]);
});

it('refuses a misspelt list of agents, which would offer them all', () => {
  expect(() => agentTools({ agent: ['sales'] } as never)).toThrow(/Did you mean "agents"/);
});
