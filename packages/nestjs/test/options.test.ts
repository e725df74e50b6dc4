import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { boot } from './app.js';

const authenticate = () => undefined;
afterEach(() => void jest.restoreAllMocks());

describe("the module's options", () => {
  it.each([
    [{ mcp: { authenticate, agents: 'public' } }, 'no option "agents"'],
    [{ mcp: [{ authenticate }, { authenticate, path: '/public', allowedHost: 'a.test' }] }, 'no option "allowedHost"'],
    [{ inbox: { authenticate, isOperater: () => true } }, 'no option "isOperater"'],
    [{ inbox: { authenticate, path: '/a b' } }, 'inbox: path must be'],
    [{ worker: { concurrency: 0 } }, 'concurrency must be'],
  ])('stop start-up on %j', async (options, message) => {
    await expect(boot({ options })).rejects.toThrow(message);
  });

  it.each([
    ['colour', { mcp: { authenticate, colour: 'red' } }],
    ['concurency', { worker: { concurency: 2 } }],
    ['title', { inbox: { authenticate, title: 'Desk' } }],
    ['basePath', { inbox: { authenticate, basePath: '/desk' } }],
  ])('warn once of the unknown option %s, which restricts nothing', async (name, options) => {
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
    await boot({ options });
    expect(warn.mock.calls).toEqual([[expect.stringContaining(`"${name}"`), 'CountersignWarning']]);
  });
});
