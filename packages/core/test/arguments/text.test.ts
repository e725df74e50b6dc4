import { describe, expect, it } from '@jest/globals';
import { argumentsText, nearestName, sameArguments } from '@countersign/core/internal';
import { formatPath } from '../../src/arguments/format-path.js';
import { DEFAULT_LIMITS } from '../../src/limits.js';

describe('argumentsText', () => {
  const shared = { a: 1 };
  it.each<[unknown, string]>([
    [' {oops', ' {oops'],
    [undefined, '{}'],
    [{ at: new Date(0), id: 2n ** 63n, no: undefined }, '{"at":"1970-01-01T00:00:00.000Z","id":9223372036854775808}'],
    [{ x: shared, y: [shared, null] }, '{"x":{"a":1},"y":[{"a":1},null]}'],
  ])('writes case %#', (given, text) => {
    expect(argumentsText(given, DEFAULT_LIMITS)).toEqual({ text });
  });

  const cycle: Record<string, unknown> = {};
  cycle.self = cycle;
  it.each<[string, unknown]>([
    ['a.self refers to itself', cycle],
    ['a is not a finite number', NaN],
    ['a is a function', () => 1],
    ['a is a Map', new Map()],
    ['a[0] is undefined', [undefined]],
    ['a is an invalid Date', new Date(NaN)],
    ['may already be rounded', 2 ** 53],
    ['deeper than 64', Array.from({ length: 1e5 }).reduce((inner) => [inner], 1)],
    ['larger than', 'é'.repeat(600_000)],
    ['larger than', Array.from({ length: 40 }).reduce((inner) => [inner, inner], 'x'.repeat(999))],
    ['cannot be read', { toJSON: () => JSON.parse('secret') as unknown }],
  ])('reports "%s"', (problem, a) => {
    expect(argumentsText({ a }, DEFAULT_LIMITS)).toEqual({ problem: expect.stringContaining(problem) });
  });
});

describe('sameArguments', () => {
  it.each<[string, string, boolean]>([
    ['{"a":1,"b":[1.50,"\\u0061"]}', ' { "b": [15e-1, "a"], "a": 1 }', true],
    ['{"a":9100000000000000007}', '{"a":9100000000000000008}', false],
    ['{"a":[1,2]}', '{"a":[2,1]}', false],
    ['{"a":1}', '{"a":"1"}', false],
    ['{"a":1,"a":2}', '{"a":2}', false],
    ['{"a":', '{"a":', true],
    ['{"a":', '{"a": ', false],
  ])('%s and %s: %s', (a, b, same) => {
    expect(sameArguments(a, b)).toBe(same);
  });

  it('takes any depth', () => {
    const [open, close] = ['['.repeat(5e4), ']'.repeat(5e4)];
    expect(sameArguments(open + close, `${open} ${close}`)).toBe(true);
  });
});

describe('nearestName', () => {
  it.each([
    ['CountStock', 'count_stock'],
    ['count_stcok', 'count_stock'],
    ['count_stock</x>', 'count_stock'],
    ['isue_refund', 'issue_refund'],
    ['delete_all', undefined],
    ['x', undefined],
  ])('%s is near %s', (name, near) => {
    expect(nearestName(name, ['id', 'count_stock', 'issue_refund'])).toBe(near);
  });
});

it('formatPath keeps odd keys apart from nesting', () => {
  expect(formatPath(['lines', 1, 'qty'])).toBe('lines[1].qty');
  expect(formatPath(['a.b', '', 'x\ny'])).toBe('["a.b"][""]["x\\ny"]');
});
