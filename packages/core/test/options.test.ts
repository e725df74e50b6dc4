import { afterEach, beforeEach, describe, expect, it, jest } from '@jest/globals';
import { CountersignError } from '@countersign/core';
import { checkOptions, is, optionMistakes, throwMissingPeer } from '@countersign/core/internal';

const RULES = { input: is.required(is.text), sessionId: is.text, agent: is.text, for: is.anything, repair: is.flag };
const LENIENT = { code: 'invalid_request', warnUnlessNear: ['sessionId', 'agent', 'for', 'tenant'] } as const;

describe('options', () => {
  let warnings: string[];
  beforeEach(() => {
    warnings = [];
    jest.spyOn(process, 'emitWarning').mockImplementation((warning) => void warnings.push(String(warning)));
  });
  afterEach(() => void jest.restoreAllMocks());

  it('lists every mistake in one error', () => {
    const check = () => checkOptions('run', { repiar: true, agent: 5, sessionId: undefined }, RULES);
    expect(check).toThrow(TypeError);
    expect(check).toThrow(
      'run: there is no option "repiar". Did you mean "repair"? The options are input, sessionId, agent, for, repair.\n' +
        'input is required. It must be text.\n' +
        'agent must be text.',
    );
  });

  it('names nested options by their path', () => {
    const rules = { maxSteps: is.wholeNumber(1) };
    expect(optionMistakes({ maxSteps: 0, constructor: 1 }, rules, 'limits')).toEqual([
      'limits has no option "constructor". The options are maxSteps.',
      'limits.maxSteps must be a whole number, 1 or more.',
    ]);
    expect(optionMistakes([], rules, 'limits')).toEqual(['limits must be an object.']);
  });

  it.each(['sessionID', 'session_id', 'session', 'agents', 'agnet', 'agentName', 'For', 'fro', 'forUser', 'tenantId'])(
    'refuses %s, which was meant to restrict access',
    (name) => {
      const check = () => checkOptions('run', { input: '', [name]: 'x' }, RULES, LENIENT);
      expect(check).toThrow(CountersignError);
      expect(check).toThrow(expect.objectContaining({ code: 'invalid_request' }));
      expect(warnings).toEqual([]);
    },
  );

  it.each(['foo', 'format', 'repiar', 'metadata'])('warns once of %s for each function, and goes on', (name) => {
    for (const place of ['run', 'run', 'call']) checkOptions(place, { input: '', [name]: 1 }, RULES, LENIENT);
    expect(warnings).toEqual([
      expect.stringContaining(`run: there is no option "${name}"`),
      expect.stringContaining(`call: there is no option "${name}"`),
    ]);
  });
});

describe('an optional peer', () => {
  it.each([
    ['absent', 'absent'],
    ['@scope/absent@0.1', '@scope/absent'],
    ['--save-dev absent', 'absent'],
  ])('that is missing is named, with the command that installs %s', async (peer, name) => {
    await expect(import(name).catch(throwMissingPeer('open', peer))).rejects.toMatchObject({
      code: 'invalid_setup',
      message: expect.stringMatching(`^open needs the package "${name}", .* Run: npm install ${peer}$`),
    });
  });
});
