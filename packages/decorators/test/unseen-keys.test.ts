import { Param } from '@countersign/decorators';
import { expect, it } from '@jest/globals';
import { plainToInstance, Transform } from 'class-transformer';
import * as cv from 'class-validator';
import { dtoWith, issuesOf, read } from './reading.js';

class Payee {
  @cv.IsString() name!: string;
  checked = false;
}

const toPayee = (json: unknown): unknown => plainToInstance(Payee, json);
const madeBy = (make: (value: never) => unknown, sent = cv.Allow()) =>
  dtoWith(
    Object,
    sent,
    Transform(({ value }) => make(value as never)),
  );
const payee = { name: 'Ada', iban: 'X1' };

it.each<[string, (value: never) => unknown, unknown, string]>([
  ['an object', toPayee, payee, 'value.iban'],
  ['a list', toPayee, [payee], 'value.0.iban'],
  ['a record', ({ first }) => ({ first: toPayee(first) }), { first: payee }, 'value.first.iban'],
  ['a map', (json) => new Map([['first', toPayee(json)]]), payee, 'value.first.iban'],
  ['a default that is no field', toPayee, { name: 'Ada', checked: true }, 'value.checked'],
])('refuses a key that a transform would carry past the approver, in %s', async (_, make, value, path) => {
  expect(await issuesOf(madeBy(make), { value })).toEqual([`${path}: is not a field; use name`]);
});

it.each([JSON.stringify(payee), '{"name":"Ada","\\u0069ban":"X1"}'])('finds the key in the text %s', async (value) => {
  const type = madeBy((text) => toPayee(JSON.parse(text)), Param({ type: String }));
  expect(await issuesOf(type, { value })).toEqual(['value.iban: is not a field; use name']);
});

it('keeps what the class or the transform sets by itself', async () => {
  const type = madeBy((json) => Object.assign(toPayee(json) as Payee, { source: 'tool' }));
  expect(await read(type, { value: { name: 'Ada' } })).toEqual({
    value: { name: 'Ada', checked: false, source: 'tool' },
  });
});
