// The same numbers for every way in. Each case is the JSON text of the arguments, as a model wrote it.
import { defineTool } from '@countersign/core';

export const LONG_ID = '9100000000000000007';

export function finder() {
  const seen: unknown[] = [];
  const properties = {
    text: { type: 'string' },
    whole: { type: 'integer' },
    size: { type: 'number' },
    rows: { type: 'array', items: { type: 'object', properties: { id: { type: ['string', 'number'] } } } },
  };
  const tool = defineTool({
    name: 'find',
    inputSchema: { type: 'object', properties },
    handler: (input) => void seen.push(input),
  });
  return { tool, seen };
}

/** No number can hold these, so they are refused on every way in. */
export const TOO_LONG = [
  `{"whole":${LONG_ID}}`,
  `{"whole":-${LONG_ID}}`,
  `{"size":${LONG_ID}}`,
  '{"size":9007199254740993}',
  '{"whole":9.100000000000000007e18}',
  '{"whole":91000000000000000000007}',
  '{"size":123456789012345678901234567}',
];

/** A field that takes text gets every digit, unless something parsed the arguments first. */
export const EXACT_AS_TEXT: [string, object][] = [
  [`{"text":${LONG_ID}}`, { text: LONG_ID }],
  ['{"text":91000000000000000000007}', { text: '91000000000000000000007' }],
];

export const NESTED = `{"rows":[{"id":1},{"id":${LONG_ID}}]}`;

export const ALWAYS_EXACT = [
  `{"text":"${LONG_ID}"}`,
  '{"whole":9007199254740991}',
  '{"size":6.02214076e23}',
  '{"size":-1e21}',
  '{"size":1.7976931348623157e308}',
  '{"size":0.30000000000000004}',
];

/** For a way in that parses the JSON before the runtime sees it: only `ALWAYS_EXACT` may reach the handler. */
export const ALL_CASES = [...TOO_LONG, ...EXACT_AS_TEXT.map(([text]) => text), NESTED, ...ALWAYS_EXACT];
export const EXACT_INPUTS = ALWAYS_EXACT.map((text) => JSON.parse(text) as object);
