import { afterEach, expect, it, jest } from '@jest/globals';
import * as cv from 'class-validator';
import { issuesOf, jsonOf, read } from './reading.js';

const TIMES = ['2026-01-01T03:00:00Z', '2026-12-29T12:00:00Z', '2031-06-15T23:59:59Z', '2050-02-01T09:00:00Z'];
const LIMITS = { year: 2026, size: 20, none: '' };

/** A new class each time, as a process that starts then would have. */
function startAt(time: string): new () => object {
  jest.useFakeTimers({ now: new Date(time), doNotFake: ['nextTick'] });
  const currentHour = (): number => new Date().getUTCHours();
  const holiday = (): string | null => (new Date().getUTCMonth() === 0 ? 'New Year' : null);
  const clock = { month: new Date().getUTCMonth() };
  const STARTED = { day: new Date().toISOString().slice(0, 10), ms: Date.now(), seconds: Date.now() / 1000 };
  class Shift {
    @cv.Min(8) @cv.Max(17) hour = currentHour();
    @cv.IsUUID() ref = `REF-${LIMITS.year}`;
    @cv.Min(1) since = new Date(0).getTime();
    @cv.Min(1) month = clock.month;
    @cv.IsOptional() @cv.IsString() holiday: string | null = holiday();
    @cv.IsString() day = STARTED.day;
    @cv.IsInt() ms = STARTED.ms;
    @cv.IsInt() seconds = STARTED.seconds;
    @cv.IsInt() year = LIMITS.year;
    @cv.IsInt() size = LIMITS.size;
    @cv.IsNotEmpty() team = LIMITS.none;
    @cv.IsNotEmpty() name = '';
  }
  return Shift;
}

afterEach(() => void jest.useRealTimers());

it('writes the same schema whenever the process starts', () => {
  const [first, ...others] = TIMES.map((time) => jsonOf(startAt(time)));
  for (const other of others) expect(other).toEqual(first);
});

it('takes only a literal for a placeholder', () => {
  expect(jsonOf(startAt(TIMES[0]!)).required).toEqual(['name']);
});

it('advertises a named constant, unless it looks like a time or breaks a rule', () => {
  const properties = Object.entries(jsonOf(startAt(TIMES[0]!)).properties!);
  expect(properties.flatMap(([name, field]) => ('default' in field ? name : []))).toEqual(['size']);
});

it('judges a computed default in each call', async () => {
  const Shift = startAt(TIMES[0]!);
  const sent = { ref: '3f2b8c1e-5d4a-4b6f-9a7c-2e1d0c9b8a76', since: 1, month: 1, team: 'a', name: 'b' };
  expect(await issuesOf(Shift, sent)).toEqual(['hour: must not be less than 8']);
  jest.setSystemTime(new Date('2026-01-01T09:00:00Z'));
  expect(await read(Shift, sent)).toMatchObject({ hour: 9 });
});
