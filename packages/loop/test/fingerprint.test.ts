import { expect, it } from '@jest/globals';
import { defineTool } from '@countersign/core';
import { fingerprintOf } from '../src/setup/fingerprint.js';

// These are stored with every call that waits. The released version computed them; never update one.
it.each([
  [
    'a plain object',
    '6a8ff9df06af31cee8f642888c0569ec',
    {
      type: 'object',
      properties: { order: { type: 'string', description: 'Id.' }, qty: { type: ['null', 'integer'], default: 1 } },
      required: ['qty', 'order'],
      additionalProperties: false,
    },
  ],
  [
    'fields named like keywords',
    '5ab3018372d19458cd0024b3b5f24c56',
    {
      type: 'object',
      properties: { title: { title: 'T' }, enum: { enum: ['b', 'a', { title: 1 }] } },
      patternProperties: { default: {} },
      $defs: { description: { const: { title: 'kept' } } },
      definitions: { examples: true },
    },
  ],
  [
    'conditions and dependencies',
    'ea6f525afe343dec9b9f9d1f32020427',
    {
      type: 'object',
      if: { required: ['b', 'a'] },
      then: { title: 'T' },
      dependencies: { title: ['b', 'a'] },
      dependentRequired: { title: ['b', 'a'] },
      dependentSchemas: { default: { $comment: 'C' } },
    },
  ],
  [
    'tuples and unions',
    'bbfd802b6ca196469a36951c21fb1e7b',
    {
      type: 'object',
      properties: {
        a: { items: [{ title: 'T' }, true], additionalItems: { deprecated: true } },
        b: { anyOf: [{ type: 'string' }, { prefixItems: [{ 'x-sensitive': true }] }] },
      },
    },
  ],
  [
    'example and unknown keywords',
    '4ef92257a6df1d0fd63a15856a63575f',
    {
      type: 'object',
      example: { title: 'dropped', required: ['b', 'a'] },
      components: { schemas: { title: { type: 'string' }, Card: { description: 'D', type: 'object' } } },
      'x-meta': [[{ default: 1, n: 2 }]],
    },
  ],
])('keeps the fingerprint of %s', (_, fingerprint, inputSchema) => {
  expect(fingerprintOf(defineTool({ name: 'refund', version: 2, inputSchema }))).toBe(fingerprint);
});
