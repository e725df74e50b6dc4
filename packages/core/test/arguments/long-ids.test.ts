import { describe, expect, it } from '@jest/globals';
import { createRuntime } from '@countersign/loop';
import { ALL_CASES, EXACT_INPUTS, finder, LONG_ID } from './long-ids.js';
import { readField } from './read.js';

async function inputsOf(calls) {
  const { tool, seen } = finder();
  const runtime = createRuntime({ tools: [tool] });
  for (const given of calls) await runtime.call({ name: 'find', arguments: given });
  return seen;
}

describe('runtime.call', () => {
  it('refuses each id in a parsed value, and takes large quantities', async () => {
    expect(await inputsOf(ALL_CASES.map((text) => JSON.parse(text)))).toEqual(EXACT_INPUTS);
  });

  it('makes no string of an id that was parsed and written again', async () => {
    const ids = [LONG_ID, '1234567890123456789', '9007199254740993', '91000000000000000000007'];
    expect(await inputsOf(ids.map((id) => JSON.stringify(JSON.parse(`{"text":${id}}`))))).toEqual([]);
  });

  it('keeps every digit of a bigint, also of one that looks rounded', async () => {
    const inputs = await inputsOf([{ text: BigInt(LONG_ID) }, { text: 10n ** 18n }, { whole: 10n ** 18n }]);
    expect(inputs).toEqual([{ text: LONG_ID }, { text: '1000000000000000000' }, { whole: 1e18 }]);
  });
});

it.each(['1e21', '"1e21"', '-1e+30'])('an integer field refuses %s, which a number field takes', (text) => {
  expect(readField({ type: 'integer' }, text)).toContain('rounded');
  expect(readField({ type: ['integer', 'number'] }, text)).toEqual({ v: Number(JSON.parse(text)) });
});
