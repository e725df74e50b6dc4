import { describe, expect, it } from '@jest/globals';
import { ToolError } from '@countersign/core';
import { manualClock } from '@countersign/loop/testing';
import { defer, NEVER, finalize, of, throwError } from 'rxjs';
import { z } from 'zod';
import { after, desk, gate, refundOf } from './desk.js';

describe('a handler that does nothing until it is read', () => {
  it.each([
    [
      'an async generator',
      (pay) =>
        async function* (input) {
          yield 'Paying.';
          yield pay(input);
        },
    ],
    [
      'a generator that returns',
      (pay) =>
        function* (input) {
          yield 'Paying.';
          return pay(input);
        },
    ],
    ['an Observable', (pay) => (input) => defer(() => of('Paying.', pay(input)))],
    ['a promise of an Observable', (pay) => async (input) => defer(() => of(pay(input)))],
  ])('runs once as %s, and gives its last value', async (_, handlerOf) => {
    const { deploy, pay, ledger } = desk();
    expect([(await deploy({ handler: handlerOf(pay) }).call(refundOf(5))).value, ledger]).toEqual([{ paid: 5 }, [5]]);
  });

  it('fails as any other handler does', async () => {
    const handler = () => throwError(() => new ToolError('Declined.'));
    expect(await desk().deploy({ handler }).call(refundOf(5))).toMatchObject({ status: 'error', content: 'Declined.' });
  });

  it('is stopped at its deadline if it is readOnly', async () => {
    const [clock, stopped] = [manualClock(), gate()];
    const handler = () => NEVER.pipe(finalize(() => stopped.open('stopped')));
    const call = desk().deploy({ handler, readOnly: true }, { clock }).call(refundOf(5));
    expect([(await after(clock, '1m', call)).error.code, await stopped.opened]).toEqual(['timeout', 'stopped']);
  });
});

describe('a zod output schema', () => {
  const outputSchema = z.object({ paid: z.number(), currency: z.string().default('EUR') });
  const resultOf = (value) =>
    desk()
      .deploy({ outputSchema, handler: () => value })
      .call(refundOf(5));

  it.each([
    [
      'converts',
      z
        .number()
        .transform((cents) => cents / 100)
        .pipe(z.number()),
      { paid: 1250, extra: 1 },
    ],
    ['coerces', z.coerce.boolean(), { paid: 'false' }],
  ])('does not make a result fit if that %s a value', async (_, paid, value) => {
    const tool = { outputSchema: z.object({ paid }), handler: () => value };
    expect((await desk().deploy(tool).call(refundOf(5))).error.code).toBe('invalid_output');
  });

  it('strips what it does not declare, and fills in its defaults', async () => {
    expect(await resultOf({ paid: 5, token: 'hunter2' })).toMatchObject({
      status: 'ok',
      content: '{"paid":5,"currency":"EUR"}',
    });
  });

  it('still refuses what it does not accept', async () => {
    expect((await resultOf({ paid: 'five', currency: 'EUR' })).error).toMatchObject({
      code: 'invalid_output',
      issues: [{ path: 'paid' }],
    });
  });
});

describe('a handler that is cancelled', () => {
  it.each([
    ['says that it rolled back', () => Promise.reject(new ToolError('Rolled back.')), 'error'],
    ['finishes', () => 'Paid.', 'ok'],
    ['breaks off', () => Promise.reject(new Error('Aborted.')), 'unknown'],
    ['goes on for over a second', () => new Promise(() => {}), 'unknown'],
  ])('and %s', async (_, end, status) => {
    const [clock, abort] = [manualClock(), new AbortController()];
    const handler = () => (abort.abort(), clock.advance(1).then(end));
    const call = desk()
      .deploy({ handler }, { clock })
      .call({ ...refundOf(5), signal: abort.signal });
    await clock.advance(1);
    await clock.advance(1);
    expect((await after(clock, 1000, call)).status).toBe(status);
  });
});
