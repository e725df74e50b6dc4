// What a test gets from '@jest/globals' under load-tests.js. Modules cannot be mocked there.
import { ModernFakeTimers } from '@jest/fake-timers';
import { ModuleMocker } from 'jest-mock';

export { expect } from 'expect';
export { afterAll, afterEach, beforeAll, beforeEach, describe, it, test } from 'jest-circus';

const bound = (owner, names) => Object.fromEntries(names.map((name) => [name, owner[name].bind(owner)]));

export const jest = {
  ...bound(new ModuleMocker(globalThis), ['fn', 'spyOn', 'replaceProperty', 'restoreAllMocks']),
  ...bound(new ModernFakeTimers({ global: globalThis, config: { fakeTimers: {} } }), [
    'useFakeTimers',
    'useRealTimers',
    'setSystemTime',
    'advanceTimersByTime',
    'advanceTimersByTimeAsync',
    'clearAllTimers',
  ]),
  setTimeout() {},
};
